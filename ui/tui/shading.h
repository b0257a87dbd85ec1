/* The heap's map, coloured by something other than the region type. Tiles are the same whatever the shading.
 */
#pragma once

#include "inspect/model/snapshot.h"

enum shading {
    SHADE_BY_TYPE,
    SHADE_BY_OCCUPANCY,
    SHADE_BY_LIVE_BYTES,
    SHADE_BY_DIRTY_CARDS,
    SHADE_BY_REMEMBERED_SET,
    SHADE_BY_AGE,
    SHADING_COUNT,
};

/* `cards` may be NULL. The map's title names the shading. */
MUST_CHECK struct error *shaded_map(const struct heap *heap, const struct cards *cards, enum shading shading,
                                    struct arena *arena, struct map *map);
/* Whether any region in use has the figure. */
bool shading_is_available(const struct heap *heap, const struct cards *cards, enum shading shading);
