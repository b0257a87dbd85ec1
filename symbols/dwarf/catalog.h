/*
 * What a debug file says about types, in one block of bytes that can be cached and searched in place: every
 * named struct, class, union and enum with its members, and every integer constant. Names are
 * qualified as in C++ ("metaspace::Metachunk"). Texts live as long as the catalog.
 */
#pragma once

#include "symbols/base/error.h"

struct catalog;

/* How the bytes of a member, or of each of its elements, are to be read. */
enum data_kind {
    DATA_OPAQUE,
    DATA_UNSIGNED,
    DATA_SIGNED,
    DATA_BOOL,
    DATA_FLOAT,
    DATA_POINTER,
    DATA_ENUM,
    DATA_STRUCT,
};

enum member_role {
    MEMBER_FIELD,
    MEMBER_BASE, /* also an anonymous union: its members are the owner's */
    MEMBER_STATIC,
    MEMBER_ENUMERATOR,
};

struct catalog_type {
    const char *name;
    uint32_t size;
    uint32_t first_member, member_count;
    enum data_kind kind;
    bool is_ambiguous; /* the build has types of different sizes under this name */
};

struct catalog_member {
    const char *name;
    const char *type_name;  /* as declared */
    const char *inner_type; /* the struct or enum behind typedefs and arrays, or "" */
    int64_t value;          /* a byte offset, or an enumerator's value */
    uint32_t element_size;  /* 0 if not known */
    uint32_t element_count; /* 1 unless it is an array */
    uint8_t bit_offset, bit_size;
    bool is_array;
    enum member_role role;
    enum data_kind kind;
};

/* Takes over `bytes`, which come from malloc or, if `is_mapped`, from mmap. Refuses a damaged image. */
MUST_CHECK struct error *catalog_adopt(void *bytes, size_t size, bool is_mapped, struct catalog **catalog);
void catalog_destroy(struct catalog *catalog);
DEFINE_CLEANUP(catalog, catalog_destroy)

const void *catalog_image(const struct catalog *catalog, size_t *size);

/* Types are in the order of their names. */
size_t catalog_type_count(const struct catalog *catalog);
struct catalog_type catalog_type_at(const struct catalog *catalog, size_t index);
struct catalog_member catalog_member_at(const struct catalog *catalog, const struct catalog_type *type,
                                        size_t index);

bool catalog_find_type(const struct catalog *catalog, const char *name, struct catalog_type *type);
/*
 * A plain name lacks namespaces and template arguments, so "FreeList" stands for any number of types. Gives
 * the `nth` of those whose full name is different.
 */
bool catalog_find_by_plain_name(const struct catalog *catalog, const char *name, size_t nth,
                                struct catalog_type *type);
/* By its full or plain name. False also if that has different values in different places. */
bool catalog_find_constant(const struct catalog *catalog, const char *name, int64_t *value);
