/*
 * Class metadata as plain data: which loader owns which chunk, and where the chunks lie. Sizes are in bytes.
 * A figure that could not be read is UNKNOWN, and one that this allocator does not keep is 0.
 */
#pragma once

#include "inspect/model/sheet.h"

enum metadata_space {
    SPACE_NON_CLASS,
    SPACE_CLASS, /* all zero without compressed class pointers */
    SPACE_COUNT,
};

enum {
    MAX_CHUNK_TYPES = 24
};

/* Of chunks in use. committed = used + free + waste + overhead, and capacity is at least that. */
struct chunk_usage {
    uint64_t chunks, capacity, committed, used;
    uint64_t free;     /* in each loader's current chunk, where it can still be allocated */
    uint64_t waste;    /* left over in its earlier chunks */
    uint64_t overhead; /* chunk headers; the elastic allocator keeps them elsewhere */
};

struct free_chunks {
    uint64_t chunks, capacity, committed;
};

/* Handed back by a loader that lives on. They are part of `used`. */
struct deallocated_blocks {
    uint64_t blocks, bytes;
};

/* A classic type ("specialized", "small", "medium", "humongous") or an elastic level ("1k" to "16m"). */
struct chunk_type {
    const char *name;
    struct chunk_usage in_use;
    struct free_chunks free_list;
};

struct space_usage {
    uint64_t reserved, committed;
    struct chunk_usage in_use;
    struct free_chunks free_list;
    struct deallocated_blocks deallocated;
    struct chunk_type types[MAX_CHUNK_TYPES]; /* smallest first */
    size_t type_count;
};

enum loader_kind {
    LOADER_STANDARD,
    LOADER_BOOT,
    LOADER_HIDDEN, /* holds one hidden or anonymous class, and is named after that class's real loader */
    LOADER_REFLECTION,
};

struct metaspace_loader {
    uint64_t address;       /* of its ClassLoaderData */
    const char *class_name; /* BOOT_LOADER_CLASS for the JVM's own; NULL if unknown */
    const char *name;       /* "app"; NULL if it has none */
    enum loader_kind kind;
    uint32_t group;                   /* an index into the groups */
    uint64_t classes, shared_classes; /* array classes count; the shared ones (CDS) are among `classes` */
    struct chunk_usage spaces[SPACE_COUNT];
    struct deallocated_blocks deallocated;
};

#define BOOT_LOADER_CLASS "<bootstrap>"

/* The loaders of one class, name and kind. */
struct loader_group {
    const char *class_name, *name;
    enum loader_kind kind;
    uint64_t loaders, classes, shared_classes;
    struct chunk_usage usage; /* both spaces */
};

/* Owners that are no index into the loaders. */
#define CHUNK_FREE UINT32_MAX
/* On no list: kept by the JVM itself, being handed out, or its loader is being unloaded. */
#define CHUNK_UNOWNED (UINT32_MAX - 1)

struct metaspace_chunk {
    uint64_t start, capacity, committed, used;
    uint32_t owner;
    uint8_t space, type;
    bool is_current; /* the one that its owner allocates from */
};

/* One reservation of address space. Its chunks tile the first `handed_out` bytes. */
struct metaspace_node {
    struct address_range range;
    uint64_t committed, handed_out;
    enum metadata_space space;
    const struct metaspace_chunk *chunks; /* a run of the metaspace's chunks */
    size_t chunk_count;
};

struct metaspace {
    bool is_elastic; /* chunks have power-of-two levels, not types */
    bool has_class_space;
    struct space_usage spaces[SPACE_COUNT];
    uint64_t classes, shared_classes;
    uint64_t limit;        /* MaxMetaspaceSize; 0 if there is none */
    uint64_t class_limit;  /* CompressedClassSpaceSize; 0 without a class space */
    uint64_t gc_threshold; /* committing more than this starts a collection */

    /* Newest first. As in jcmd, a loader that has allocated nothing is left out, and so are its classes. */
    struct metaspace_loader *loaders;
    size_t loader_count;
    struct loader_group *groups; /* largest `used` first */
    size_t group_count;
    struct metaspace_chunk *chunks; /* by rising address */
    size_t chunk_count;
    struct metaspace_node *nodes; /* by rising address */
    size_t node_count;
};

void chunk_usage_add(struct chunk_usage *sum, const struct chunk_usage *more);
/* These three add up both spaces. */
struct chunk_usage loader_usage(const struct metaspace_loader *loader);
struct chunk_usage metaspace_usage(const struct metaspace *metaspace);
uint64_t metaspace_committed(const struct metaspace *metaspace);

/* By the groups, which a recording keeps without the loaders. */
uint64_t metaspace_loader_total(const struct metaspace *metaspace);

/* "non-class" or "class" */
const char *metadata_space_name(enum metadata_space space);
/* "standard", "boot", "hidden" or "reflection" */
const char *loader_kind_name(enum loader_kind kind);
/* For people: "com.shop.PluginLoader 'search'", "<bootstrap> (hidden classes)". Returns `buffer`. */
const char *loader_group_label(const struct loader_group *group, char *buffer, size_t size);
/* "893 classes (824 shared)" */
struct phrase format_classes(uint64_t classes, uint64_t shared_classes);

/* Fills the groups, and each loader's `group`. */
MUST_CHECK struct error *metaspace_group_loaders(struct metaspace *metaspace, struct arena *arena);
/* The chunk that holds an address, or NULL. */
const struct metaspace_chunk *metaspace_chunk_at(const struct metaspace *metaspace, uint64_t address);
