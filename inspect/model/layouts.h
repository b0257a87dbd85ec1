/* What `gcatlas symbols` shows: the layout facts in use, how they compare with DWARF, or one struct. */
#pragma once

#include "inspect/model/value.h"

struct layout_entry {
    const char *name;
    const char *kind;   /* "field", "variable", "constant" or "size" */
    const char *origin; /* "exported", "symtab", "dwarf", "builtin" or "shape" */
    struct value value;
    struct value width;
};

struct symbol_files {
    const char *library, *build_id; /* NULL if not known */
    const char *debug_file;         /* NULL if none was found */
    bool dwarf_in_use;
};

struct layouts_in_use {
    struct symbol_files files;
    const struct layout_entry *entries; /* by name */
    size_t count;
};

enum agreement {
    AGREEMENT_DIFFERS,
    AGREEMENT_NOT_IN_DWARF,
    AGREEMENT_NARROWER, /* the low bytes of an integer: how one row serves builds that differ in its width */
    AGREEMENT_SAME,
    AGREEMENT_COUNT,
};

struct layout_comparison {
    struct layout_entry builtin;
    const char *profile;
    struct value dwarf_value, dwarf_width;
    enum agreement agreement;
};

struct layout_check {
    struct symbol_files files;
    const struct layout_comparison *rows; /* in the order of `enum agreement` */
    size_t count, totals[AGREEMENT_COUNT];
    /* Exported offsets that DWARF has too: they show that it was read correctly. */
    size_t exports_compared, exports_differing;
};

struct struct_member {
    const char *name; /* dotted inside an embedded struct */
    const char *type, *declared_in;
    uint64_t place; /* an offset, or a static member's address; may be UNKNOWN */
    uint64_t size;
    struct value value;
    const char *meaning; /* an enumerator, a string, an array's first elements or a symbol; may be NULL */
};

struct struct_listing {
    const char *name, *origin;
    uint64_t size;
    uint64_t address; /* UNKNOWN if no instance was asked for */
    bool is_enum;     /* its members then have only a name and a value */
    const struct struct_member *members, *statics;
    size_t member_count, static_count;
    const char *limitation; /* why members may be lacking, or NULL */
};
