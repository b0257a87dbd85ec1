#include "ui/tui/shading.h"

enum {
    STEPS = 4
};

enum level {
    LEVEL_FREE,
    LEVEL_UNKNOWN,
    LEVEL_ZERO,
    LEVEL_FIRST_STEP,
    LEVEL_COUNT = LEVEL_FIRST_STEP + STEPS,
};

static const struct scale {
    const char *name;
    uint64_t bounds[STEPS - 1]; /* the largest figure of each step but the last */
    const char *zero, *steps[STEPS];
} scales[SHADING_COUNT] = {
    [SHADE_BY_TYPE] = {.name = "type"},
    [SHADE_BY_OCCUPANCY] = {"occupancy",
                            {25, 50, 75},
                            "empty",
                            {"to 25%", "to 50%", "to 75%", "to 100% used"}},
    [SHADE_BY_LIVE_BYTES] = {"live bytes",
                             {25, 50, 75},
                             "none",
                             {"to 25%", "to 50%", "to 75%", "to 100% live"}},
    [SHADE_BY_DIRTY_CARDS] = {"dirty cards",
                              {1, 10, 50},
                              "none",
                              {"to 1%", "to 10%", "to 50%", "to 100% dirty"}},
    [SHADE_BY_REMEMBERED_SET] = {"remembered set",
                                 {100, 1000, 10000},
                                 "empty",
                                 {"to 100", "to 1,000", "to 10,000", "more"}},
    [SHADE_BY_AGE] = {"age", {1, 3, 7}, "age 0", {"age 1", "to 3", "to 7", "older"}},
};

static uint64_t percent_of(uint64_t part, uint64_t total)
{
    return part == UNKNOWN || !total ? UNKNOWN : divide_up(min_u64(part, total) * 100, total);
}

static uint64_t figure_of(const struct heap *heap, const struct cards *cards, enum shading shading,
                          size_t position)
{
    const struct region *region = &heap->regions[position];
    uint64_t size = region->end - region->start;
    switch (shading) {
    case SHADE_BY_LIVE_BYTES:
        return percent_of(region->live, size);
    case SHADE_BY_DIRTY_CARDS:
        return cards && !cards->no_table ? percent_of(cards->regions[position].dirty, size / cards->size)
                                         : UNKNOWN;
    case SHADE_BY_REMEMBERED_SET:
        return cards && cards->remembered_unit ? cards->regions[position].remembered : UNKNOWN;
    case SHADE_BY_AGE:
        return region->age;
    default:
        return percent_of(region->used, size);
    }
}

static uint8_t level_of(const struct heap *heap, const struct cards *cards, enum shading shading,
                        size_t position)
{
    enum region_role role = region_role(heap, &heap->regions[position]);
    if (role == ROLE_FREE || role == ROLE_UNCOMMITTED)
        return LEVEL_FREE;
    uint64_t figure = figure_of(heap, cards, shading, position);
    if (figure == UNKNOWN || !figure)
        return figure ? LEVEL_UNKNOWN : LEVEL_ZERO;
    uint8_t level = LEVEL_FIRST_STEP;
    ARRAY_EACH(bound, scales[shading].bounds)
        if (figure > *bound)
            level++;
    return level;
}

bool shading_is_available(const struct heap *heap, const struct cards *cards, enum shading shading)
{
    for (size_t i = 0; i < heap->region_count; i++)
        if (level_of(heap, cards, shading, i) >= LEVEL_ZERO)
            return true;
    return shading == SHADE_BY_TYPE;
}

struct error *shaded_map(const struct heap *heap, const struct cards *cards, enum shading shading,
                         struct arena *arena, struct map *map)
{
    const struct scale *scale = &scales[shading];
    TRY(heap_map(heap, arena, map));
    map->title = scale->name;
    if (!map->tile_count)
        return error_new(ERROR_FAILED, "the heap has no %ss yet", heap->noun);
    if (shading == SHADE_BY_TYPE)
        return NULL;
    struct map_legend legend[LEVEL_COUNT] = {
        {'.', PAINT_FREE, "free", 0}, {'?', PAINT_PLAIN, "unknown", 1}, {'0', PAINT_PLAIN, scale->zero, 2}};
    for (uint8_t step = 0; step < STEPS; step++)
        legend[LEVEL_FIRST_STEP + step] = (struct map_legend){(char)('1' + step), PAINT_HEAT_1 + step,
                                                              scale->steps[step], LEVEL_FIRST_STEP + step};
    map->legend = arena_copy(arena, legend, LEVEL_COUNT, sizeof *legend);
    map->legend_count = LEVEL_COUNT;

    /* heap_map made these tiles for us alone. */
    struct map_tile *tiles = (struct map_tile *)map->tiles;
    size_t position = 0;
    for (size_t i = 0; i < map->tile_count; i++) {
        while (tiles[i].address >= heap->regions[position].end)
            position++;
        tiles[i].legend = level_of(heap, cards, shading, position);
        if (shading == SHADE_BY_LIVE_BYTES && heap->region_bytes && tiles[i].legend >= LEVEL_ZERO)
            tiles[i].percent = (uint8_t)figure_of(heap, cards, shading, position);
    }
    return arena_status(arena);
}
