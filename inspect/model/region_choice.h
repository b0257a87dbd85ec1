/* The regions that a user names by type or by index. */
#pragma once

#include "inspect/model/heap.h"

struct region_choice {
    bool *chosen;            /* by position; NULL for the whole heap */
    const char *description; /* "old regions", "region 12" */
};

/* By the collector's own name for a type, else by young, eden, survivor, old or humongous. */
MUST_CHECK struct error *regions_of_type(const struct heap *heap, const char *type, struct arena *arena,
                                         struct region_choice *choice);
/* A later region of a humongous object stands for its first, where the object counts. */
MUST_CHECK struct error *region_with_index(const struct heap *heap, uint64_t index, struct arena *arena,
                                           struct region_choice *choice);
