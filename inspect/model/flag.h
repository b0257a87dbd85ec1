/* A JVM's -XX flags as plain data. */
#pragma once

#include "symbols/base/common.h"

enum flag_type {
    FLAG_BOOL,
    FLAG_SIGNED,
    FLAG_UNSIGNED,
    FLAG_DOUBLE,
    FLAG_TEXT,
    FLAG_UNREADABLE,
};

struct flag {
    const char *name;
    enum flag_type type;
    const char *origin; /* "default", "command line", "ergonomic"... */
    bool is_default;
    uint64_t number;  /* a bool or an integer, sign-extended */
    double real;      /* any numeric flag */
    const char *text; /* NULL for an unset text flag */
};

struct flag_table {
    const struct flag *flags;
    size_t count;
};

/* NULL if this JVM has no such flag, or its value could not be read. */
const struct flag *flag_find(const struct flag_table *table, const char *name);
bool flag_is_on(const struct flag_table *table, const char *name);
uint64_t flag_number(const struct flag_table *table, const char *name, uint64_t if_absent);
double flag_real(const struct flag_table *table, const char *name, double if_absent);
