#include "inspect/replay/evacuate.h"

struct error *evacuate_sliding(struct evacuation *evacuation, const uint32_t *queue, size_t count)
{
    struct heap *after = &evacuation->replay->after;
    for (size_t i = 0; i < count; i++)
        region_release(after, queue[i]);

    progress_begin(evacuation->progress, "compacting", count);
    size_t target = 0;
    for (size_t source = 0; source < count && progress_advance(evacuation->progress, 1); source++) {
        struct object_scan scan = evacuation_scan(evacuation, queue[source]);
        for (struct object object; evacuation_next(&scan, &object);) {
            uint64_t bytes = object_footprint(evacuation->objects, &object);
            uint64_t address = region_allocate(&after->regions[queue[target]], bytes);
            while (!address && target < source)
                address = region_allocate(&after->regions[queue[++target]], bytes);
            /* At worst an object slides within its own region, unless damage makes objects overlap. */
            if (address)
                evacuation_move(evacuation, &object, address);
            else
                evacuation->replay->failed_bytes += object.size;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (after->regions[queue[i]].used)
            region_become(after, queue[i], ROLE_OLD);
    return progress_end(evacuation->progress);
}

/* The lowest run of `length` free regions in [from, end), or `end`. */
static size_t find_free_run(const struct heap *heap, size_t from, size_t end, size_t length)
{
    size_t run = 0;
    for (size_t i = from; i < end; i++) {
        run = region_role(heap, &heap->regions[i]) == ROLE_FREE ? run + 1 : 0;
        if (run == length)
            return i + 1 - length;
    }
    return end;
}

static void copy_regions(struct heap *after, size_t to, const struct region *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct region *region = &after->regions[to + i];
        struct region place = *region;
        *region = from[i];
        region->index = place.index;
        region->start = place.start;
        region->top = place.start + (from[i].top - from[i].start);
        region->end = place.end;
    }
}

void evacuate_humongous(struct evacuation *evacuation)
{
    struct replay *replay = evacuation->replay;
    size_t lowest = 0;
    for (size_t position = 0; position < replay->before.region_count; position++) {
        const struct region *first = &replay->before.regions[position];
        struct object_scan scan = evacuation_scan(evacuation, position);
        struct object object;
        if (region_role(&replay->before, first) != ROLE_HUMONGOUS_START || (first->flags & REGION_PINNED) ||
            !evacuation_next(&scan, &object))
            continue;
        size_t length = region_extent(&replay->before, position);
        for (size_t i = 0; i < length; i++)
            region_release(&replay->after, position + i);
        size_t target = min_u64(find_free_run(&replay->after, lowest, position + length, length), position);
        copy_regions(&replay->after, target, first, length);
        evacuation_move(evacuation, &object,
                        replay->after.regions[target].start + (object.address - first->start));
        lowest = target + length;
    }
}

static struct error *make_empty_heap(struct replay *replay, uint64_t region_bytes)
{
    struct heap *after = &replay->after;
    uint64_t start = replay->before.regions[0].start;
    after->region_bytes = region_bytes;
    after->region_count = replay->before.reserved / region_bytes;
    after->reserved = after->region_count * region_bytes;
    if (after->region_count < 2 || after->region_count > MAX_REGIONS)
        return error_new(ERROR_USAGE, "regions of %s are too %s for a heap of %s",
                         format_bytes(region_bytes).text, after->region_count < 2 ? "large" : "small",
                         format_bytes(replay->before.reserved).text);
    after->committed = min_u64(after->committed, after->reserved);
    after->regions = ARENA_NEW(replay->arena, struct region, after->region_count);
    if (!after->regions)
        return error_no_memory();
    for (size_t i = 0; i < after->region_count; i++, start += region_bytes) {
        after->regions[i] = (struct region){
            .index = (uint32_t)i, .start = start, .end = start + region_bytes, .age = UNKNOWN};
        region_release(after, i);
    }
    return NULL;
}

/* Regions are taken in order. Ordinary objects go on filling their region past any humongous ones. */
struct packer {
    struct heap *heap;
    size_t next_free;
    struct region *filling;
};

static uint64_t pack_ordinary(struct packer *packer, uint64_t bytes)
{
    uint64_t address = packer->filling ? region_allocate(packer->filling, bytes) : 0;
    if (address || packer->next_free == packer->heap->region_count)
        return address;
    region_become(packer->heap, packer->next_free, ROLE_OLD);
    packer->filling = &packer->heap->regions[packer->next_free++];
    return region_allocate(packer->filling, bytes);
}

static uint64_t pack_humongous(struct packer *packer, uint64_t bytes)
{
    struct heap *heap = packer->heap;
    size_t length = divide_up(bytes, heap->region_bytes);
    if (length > heap->region_count - packer->next_free)
        return 0;
    struct region *first = &heap->regions[packer->next_free];
    first->object_bytes = bytes;
    for (size_t i = 0; i < length; i++) {
        region_become(heap, packer->next_free++, i ? ROLE_HUMONGOUS_CONTINUES : ROLE_HUMONGOUS_START);
        first[i].top = first[i].end;
        first[i].used = heap->region_bytes;
        first[i].live = min_u64(bytes - i * heap->region_bytes, heap->region_bytes);
    }
    return first->start;
}

struct error *evacuate_resized(struct evacuation *evacuation, uint64_t region_bytes)
{
    struct replay *replay = evacuation->replay;
    TRY(make_empty_heap(replay, region_bytes));
    struct packer packer = {.heap = &replay->after};
    progress_begin(evacuation->progress, "compacting", replay->before.region_count);
    for (size_t i = 0; i < replay->before.region_count && progress_advance(evacuation->progress, 1); i++) {
        struct object_scan scan = evacuation_scan(evacuation, i);
        for (struct object object; evacuation_next(&scan, &object);) {
            uint64_t address = object.size > region_bytes / 2 ? pack_humongous(&packer, object.size)
                                                              : pack_ordinary(&packer, object.size);
            if (address)
                evacuation_move(evacuation, &object, address);
            else
                replay->failed_bytes += object.size;
        }
    }
    return progress_end(evacuation->progress);
}
