/* A full collection by marking and sliding, which every collector but ZGC ends up doing in much the same way.
 */
#pragma once

#include "inspect/replay/strategy.h"

struct full_rules {
    uint64_t dense_percent; /* a region with more live bytes than this is not compacted; 100 for none */
    bool moves_humongous;
};

/* For heaps of equal regions. */
MUST_CHECK struct error *full_cycle_of_regions(struct collection *collection, const struct full_rules *rules);

/* Frees the humongous object that starts at `position`. */
void free_humongous(struct collection *collection, size_t position, const char *reason);
/* Gives one reason to all the regions of the object that starts at `position`. */
void explain_extent(struct collection *collection, size_t position, const char *reason);
