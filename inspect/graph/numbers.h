/*
 * Large arrays of unsigned numbers that start as zeros. Each takes four bytes an item unless its values need
 * eight, and lives in a temporary file once the memory that its workspace allows is used up.
 */
#pragma once

#include "symbols/base/error.h"

struct workspace {
    uint64_t limit, in_memory; /* in bytes */
    bool always_wide;          /* as if the heap had billions of objects */
};

struct numbers {
    void *items;
    uint64_t capacity;
    bool is_wide, is_in_file;
    struct workspace *workspace;
};

MUST_CHECK struct error *numbers_create(struct workspace *workspace, uint64_t capacity, uint64_t largest,
                                        struct numbers *numbers);
/* Doubles the capacity. */
MUST_CHECK struct error *numbers_grow(struct numbers *numbers);
/* Also of an array that is all zeros, or was freed already. */
void numbers_free(struct numbers *numbers);

static inline uint64_t number_at(const struct numbers *numbers, uint64_t index)
{
    return __builtin_expect(numbers->is_wide, 0) ? ((const uint64_t *)numbers->items)[index]
                                                 : ((const uint32_t *)numbers->items)[index];
}

static inline void number_set(const struct numbers *numbers, uint64_t index, uint64_t value)
{
    if (__builtin_expect(numbers->is_wide, 0))
        ((uint64_t *)numbers->items)[index] = value;
    else
        ((uint32_t *)numbers->items)[index] = (uint32_t)value;
}

/* Uses the array as a list of `*count` items, which grows as needed. */
MUST_CHECK static inline struct error *numbers_push(struct numbers *numbers, uint64_t *count, uint64_t value)
{
    if (__builtin_expect(*count == numbers->capacity, 0))
        TRY(numbers_grow(numbers));
    number_set(numbers, (*count)++, value);
    return NULL;
}
