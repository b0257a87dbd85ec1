#include "inspect/model/heap.h"

enum {
    TILES_FOR_MIXED_SIZES = 512,
    SMALLEST_TILE = 4096,
    MAX_TILES = 1 << 20
};

static const struct {
    enum paint paint;
    uint8_t rank;
} role_looks[] = {
    /* In a cell that stands for several regions, anything in use hides what is free: a free cell is all free.
     */
    [ROLE_UNCOMMITTED] = {PAINT_FAINT, 0},
    [ROLE_FREE] = {PAINT_FREE, 1},
    [ROLE_EDEN] = {PAINT_EDEN, 2},
    [ROLE_SURVIVOR] = {PAINT_SURVIVOR, 2},
    [ROLE_OLD] = {PAINT_OLD, 2},
    [ROLE_HUMONGOUS_START] = {PAINT_HUMONGOUS, 2},
    [ROLE_HUMONGOUS_CONTINUES] = {PAINT_HUMONGOUS, 2},
    [ROLE_ARCHIVE] = {PAINT_ARCHIVE, 2},
    [ROLE_UNREADABLE] = {PAINT_BAD, 3},
};

static const struct map_legend pinned_legend = {'P', PAINT_WARNING, "pinned", 3};
static const struct map_legend unused_legend = {'.', PAINT_FREE, "unused", 1};

enum paint role_paint(enum region_role role)
{
    return role_looks[role].paint;
}

/* Pages are drawn in units of the smallest; a few large spaces, in as many tiles as fill some lines. */
static uint64_t choose_tile_bytes(const struct heap *heap)
{
    uint64_t total = 0;
    uint64_t smallest = UINT64_MAX;
    for (size_t i = 0; i < heap->region_count; i++) {
        uint64_t size = heap->regions[i].end - heap->regions[i].start;
        total += size;
        smallest = min_u64(smallest, size);
    }
    uint64_t even = (uint64_t)2 << floor_log2(max_u64(total / TILES_FOR_MIXED_SIZES, SMALLEST_TILE) - 1);
    bool paged =
        heap->region_count > MAX_REGION_TYPES && is_power_of_two(smallest) && total / smallest <= MAX_TILES;
    return paged ? smallest : even;
}

static uint64_t tiles_of(const struct region *region, uint64_t tile_bytes)
{
    return divide_up(region->end - region->start, tile_bytes);
}

static struct map_tile *add_tiles(const struct heap *heap, const struct region *region, uint64_t tile_bytes,
                                  struct map_tile *tile)
{
    uint64_t used = region->used == UNKNOWN ? region->end - region->start : region->used;
    enum region_role role = region_role(heap, region);
    for (uint64_t i = 0; i < tiles_of(region, tile_bytes); i++, tile++) {
        uint64_t size = min_u64(tile_bytes, region->end - region->start - i * tile_bytes);
        uint64_t filled = min_u64(used, size);
        used -= filled;
        *tile = (struct map_tile){region->start + i * tile_bytes, region->index, region->type,
                                  (uint8_t)divide_up(filled * 100, size)};
        if (region->flags & REGION_PINNED)
            tile->legend = (uint8_t)heap->type_count;
        else if (!heap->region_bytes && !filled && role != ROLE_FREE && role != ROLE_UNCOMMITTED)
            tile->legend = (uint8_t)(heap->type_count + 1);
    }
    return tile;
}

struct error *heap_map(const struct heap *heap, struct arena *arena, struct map *map)
{
    uint64_t tile_bytes = heap->region_bytes ? heap->region_bytes : choose_tile_bytes(heap);
    size_t tile_count = 0;
    for (size_t i = 0; i < heap->region_count; i++)
        tile_count += tiles_of(&heap->regions[i], tile_bytes);
    struct map_legend *legend = ARENA_NEW(arena, struct map_legend, heap->type_count + 2);
    struct map_tile *tiles = ARENA_NEW(arena, struct map_tile, tile_count);
    if (!legend || !tiles)
        return error_no_memory();

    for (size_t i = 0; i < heap->type_count; i++) {
        const struct region_type *type = &heap->types[i];
        legend[i] = (struct map_legend){type->letter, role_paint(type->role), type->label,
                                        role_looks[type->role].rank};
    }
    legend[heap->type_count] = pinned_legend;
    legend[heap->type_count + 1] = unused_legend;
    struct map_tile *next = tiles;
    for (size_t i = 0; i < heap->region_count; i++)
        next = add_tiles(heap, &heap->regions[i], tile_bytes, next);
    *map = (struct map){
        .tile_noun = heap->region_bytes ? heap->noun : NULL,
        .tile_bytes = tile_bytes,
        .legend = legend,
        .legend_count = heap->type_count + 2,
        .tiles = tiles,
        .tile_count = tile_count,
    };
    return NULL;
}
