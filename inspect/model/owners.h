/* Who holds the memory, in a programmer's terms, as plain data. */
#pragma once

#include "inspect/model/heap.h"

/* One reference on the way from a root, or a run of them along a linked chain. */
struct path_step {
    const char *reference;  /* "static shop.Audit.BY_REQUEST", ".table", "[*]"; the first names the root */
    const char *class_name; /* of the object that it leads to */
    uint64_t address;
    uint64_t repeats; /* how many references it stands for */
};

struct object_path {
    const struct path_step *steps;
    size_t count;
    bool is_strong; /* no soft or final reference is on it */
};

/* A line for each step: ".table -> java.util.HashMap$Node[]". NULL when out of memory. */
const char *const *object_path_texts(const struct object_path *path, struct arena *arena);

enum owner_kind {
    OWNER_STATIC,
    OWNER_THREAD, /* through its java.lang.Thread */
    OWNER_STACK,  /* through a local variable, which may be stale */
    OWNER_OTHER,
};

struct owner {
    enum owner_kind kind;
    const char *name;       /* "shop.Audit.BY_REQUEST", "thread worker-1" */
    const char *class_name; /* of what it holds directly */
    uint64_t address;       /* of the largest such object */
    uint64_t members;       /* how many objects of one kind it stands for */
    uint64_t retained, retained_objects;
    bool is_shared;          /* others hold the same objects, so dropping this one alone frees less */
    const char *shared_with; /* one of those others, if it was looked for and found; else NULL */
    uint64_t by_type[MAX_REGION_TYPES]; /* the retained bytes in each type of region */

    /* Where the memory accumulates. */
    const char *fields;        /* ".table[*].value"; "" if that is the object itself */
    const char *content_class; /* "shop.Event" */
    uint64_t content_objects, content_bytes;
    const char *content;      /* "221,135 shop.Event, each with a byte[1000]" */
    const char *thread_local; /* the owner of the ThreadLocal that it is stored under, or NULL */
    struct object_path path;  /* to one of those objects */
};

struct owner_list {
    const struct heap *heap;
    uint64_t live_objects, live_bytes;
    struct owner *owners; /* largest first */
    size_t count;
    uint64_t other_bytes; /* held by owners too small to list */
};

/* "static", "thread", "stack" or "other" */
const char *owner_kind_name(enum owner_kind kind);

/* One level of the dominator tree. */
struct holding {
    const char *name; /* an owner's, or the folded fields that lead to it */
    const char *class_name;
    const char *text; /* of a string, or the name of a class or thread; else NULL */
    uint64_t address, retained, retained_objects;
};

struct holding_list {
    const char *title;
    uint64_t retained;
    struct holding *items; /* largest first */
    uint64_t *links;       /* for each item, what to ask for to go further down; UNKNOWN at a leaf */
    size_t count;
    uint64_t other_count, other_bytes; /* of those too small to list */
};
