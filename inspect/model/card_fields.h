/* The fields and arrays whose stores may have dirtied the cards. */
#pragma once

#include "symbols/base/common.h"

struct card_field {
    const char *class_name;
    const char *field_name; /* NULL for an array's elements */
    bool is_static;
    uint64_t dirty_cards, hot_cards; /* that it has a reference on; fields that share a card each count it */
    uint64_t references;
    uint64_t to_young; /* the references that lead to a young object */
};

struct card_fields {
    struct card_field *items; /* those on the most cards first */
    size_t count;
    bool has_hot_counts;
};
