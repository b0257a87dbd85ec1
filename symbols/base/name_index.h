/* Finds an array's item by name, without copying the names: an open-addressed table of positions. */
#pragma once

#include "symbols/base/arena.h"

struct name_index {
    uint32_t *slots; /* position + 1, or 0 when empty */
    uint32_t mask;
    const char *(*name_of)(const void *context, size_t position);
    const void *context;
};

/* Items whose name is NULL are left out. Of equal names, the first is found. */
MUST_CHECK struct error *name_index_build(struct name_index *index, struct arena *arena, size_t count,
                                          const char *(*name_of)(const void *context, size_t position),
                                          const void *context);
bool name_index_find(const struct name_index *index, const char *name, size_t *position);
