#include "inspect/replay/evacuate.h"

struct destination {
    enum region_role role;
    struct region *filling;
    uint64_t regions_left;
};

struct copier {
    struct evacuation *evacuation;
    const struct tenuring *tenuring;
    struct copy_totals *totals;
    struct destination survivor, old;
    size_t next_free, next_uncommitted;
};

static bool find_next(const struct heap *heap, enum region_role role, size_t *position)
{
    while (*position < heap->region_count && region_role(heap, &heap->regions[*position]) != role)
        ++*position;
    return *position < heap->region_count;
}

/* The heap grows only when no committed region is free. */
static bool take_region(struct copier *copier, struct destination *destination)
{
    struct heap *after = &copier->evacuation->replay->after;
    size_t *position = &copier->next_free;
    if (!find_next(after, ROLE_FREE, position)) {
        position = &copier->next_uncommitted;
        if (!find_next(after, ROLE_UNCOMMITTED, position))
            return false;
    }
    region_release(after, *position);
    region_become(after, *position, destination->role);
    destination->filling = &after->regions[(*position)++];
    destination->regions_left--;
    return true;
}

static uint64_t allocate(struct copier *copier, struct destination *destination, uint64_t bytes)
{
    uint64_t address = destination->filling ? region_allocate(destination->filling, bytes) : 0;
    if (!address && destination->regions_left && take_region(copier, destination))
        address = region_allocate(destination->filling, bytes);
    return address;
}

static bool copy_object(struct copier *copier, const struct object *object, bool is_young)
{
    /* A locked object's age is elsewhere; most such objects are new. */
    uint64_t age = is_young ? object_age(copier->evacuation->objects, object) : 0;
    age = age == UNKNOWN ? 0 : age;
    uint64_t address =
        is_young && age < copier->tenuring->threshold ? allocate(copier, &copier->survivor, object->size) : 0;
    if (address) {
        copier->totals->survivor_bytes += object->size;
        copier->totals->bytes_by_age[min_u64(age + 1, AGE_COUNT - 1)] += object->size;
    } else {
        address = allocate(copier, &copier->old, object->size);
        copier->totals->promoted_bytes += address && is_young ? object->size : 0;
    }
    if (address)
        evacuation_move(copier->evacuation, object, address);
    return address != 0;
}

static void copy_region(struct copier *copier, size_t position)
{
    struct replay *replay = copier->evacuation->replay;
    enum region_role role = region_role(&replay->before, &replay->before.regions[position]);
    uint64_t stayed = 0;
    struct object_scan scan = evacuation_scan(copier->evacuation, position);
    for (struct object object; evacuation_next(&scan, &object);)
        if (!copy_object(copier, &object, role == ROLE_EDEN || role == ROLE_SURVIVOR))
            stayed += object.size;
    if (!stayed)
        return;
    replay->failed_bytes += stayed;
    replay->outcomes[position].fate = FATE_KEPT;
    replay->outcomes[position].reason = "evacuation failed: no free region was left";
    replay->after.regions[position].live = stayed;
    region_become(&replay->after, position, ROLE_OLD);
}

struct error *evacuate_copying(struct evacuation *evacuation, const uint32_t *set, size_t count,
                               const struct tenuring *tenuring, struct copy_totals *totals)
{
    struct replay *replay = evacuation->replay;
    *totals = (struct copy_totals){0};
    struct copier copier = {
        .evacuation = evacuation,
        .tenuring = tenuring,
        .totals = totals,
        .survivor = {ROLE_SURVIVOR, NULL, tenuring->max_survivor_regions},
        .old = {ROLE_OLD, NULL, UINT64_MAX},
    };
    if (tenuring->promotion_position != UNKNOWN)
        copier.old.filling = &replay->after.regions[tenuring->promotion_position];
    progress_begin(evacuation->progress, "evacuating", count);
    for (size_t i = 0; i < count && progress_advance(evacuation->progress, 1); i++)
        copy_region(&copier, set[i]);

    /* No region of the set can be used again before the pause is over. */
    for (size_t i = 0; i < count; i++)
        if (replay->outcomes[set[i]].fate != FATE_KEPT)
            region_release(&replay->after, set[i]);
    return progress_end(evacuation->progress);
}
