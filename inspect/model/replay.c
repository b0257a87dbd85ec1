#include "inspect/model/replay.h"

enum {
    LEGEND_CANDIDATE = FATE_COUNT,
    LEGEND_FREE
};

static const struct map_legend fate_legend[] = {
    [FATE_UNTOUCHED] = {'o', PAINT_FAINT, "untouched", 1},
    [FATE_FREED] = {'F', PAINT_GOOD, "freed", 3},
    [FATE_EVACUATED] = {'V', PAINT_HEAT_3, "evacuated", 3},
    [FATE_COMPACTED] = {'C', PAINT_HEAT_2, "compacted", 3},
    [FATE_KEPT] = {'K', PAINT_WARNING, "kept", 3},
    [LEGEND_CANDIDATE] = {'c', PAINT_HEAT_1, "candidate only", 2},
    [LEGEND_FREE] = {'.', PAINT_FREE, "free already", 0},
};

void replay_destroy(struct replay *replay)
{
    if (replay)
        arena_destroy(replay->arena);
}

const char *cycle_name(enum cycle cycle)
{
    static const char *const names[CYCLE_COUNT] = {"young", "mixed", "full", "last"};
    return names[cycle];
}

const char *fate_name(enum fate fate)
{
    return fate_legend[fate].label;
}

struct error *replay_fate_map(const struct replay *replay, struct arena *arena, struct map *map)
{
    TRY(heap_map(&replay->before, arena, map));
    struct map_tile *tiles = arena_copy(arena, map->tiles, map->tile_count, sizeof *tiles);
    if (!tiles)
        return error_no_memory();
    for (size_t i = 0; i < map->tile_count; i++) {
        const struct region *region = heap_region_at(&replay->before, tiles[i].address);
        const struct region_outcome *outcome = &replay->outcomes[region - replay->before.regions];
        if (tiles[i].percent == 0)
            tiles[i].legend = LEGEND_FREE;
        else if (outcome->fate == FATE_UNTOUCHED && outcome->is_candidate)
            tiles[i].legend = LEGEND_CANDIDATE;
        else
            tiles[i].legend = (uint8_t)outcome->fate;
    }
    map->tiles = tiles;
    map->legend = fate_legend;
    map->legend_count = COUNT_OF(fate_legend);
    return NULL;
}
