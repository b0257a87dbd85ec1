#include "inspect/replay/evacuate.h"

struct error *evacuation_begin(struct evacuation *evacuation, const struct objects *objects,
                               const struct bitmap *live, struct replay *replay, struct progress *progress)
{
    evacuation->objects = objects;
    evacuation->live = live;
    evacuation->replay = replay;
    evacuation->progress = progress;
    evacuation->first_span = ARENA_NEW(replay->arena, const struct image_span *, replay->before.region_count);
    if (!evacuation->first_span)
        return error_no_memory();
    for (size_t i = objects->image.span_count; i > 0; i--)
        evacuation->first_span[objects->image.spans[i - 1].position] = &objects->image.spans[i - 1];
    replay->copied_objects = replay->copied_bytes = replay->failed_bytes = 0;
    return NULL;
}

bool evacuation_next_span(struct object_scan *scan)
{
    const struct image *image = &scan->objects->image;
    const struct image_span *next = scan->span + 1;
    if (next == image->spans + image->span_count || next->position != scan->span->position)
        return false;
    *scan = scan_span(scan->objects, scan->set, next);
    return true;
}

void region_become(struct heap *after, size_t position, enum region_role role)
{
    struct region *region = &after->regions[position];
    for (size_t type = 0;
         after->region_bytes && region_role(after, region) != role && type < after->type_count; type++)
        if (after->types[type].role == role)
            region->type = (uint8_t)type;
}

void region_release(struct heap *after, size_t position)
{
    struct region *region = &after->regions[position];
    region->top = region->start;
    region->used = region->live = region->object_bytes = 0;
    region->flags = 0;
    region_become(after, position, ROLE_FREE);
}

size_t region_extent(const struct heap *heap, size_t position)
{
    size_t end = position + 1;
    while (end < heap->region_count && region_role(heap, &heap->regions[end]) == ROLE_HUMONGOUS_CONTINUES)
        end++;
    return end - position;
}
