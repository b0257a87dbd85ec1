#include "inspect/replay/full_cycle.h"

static const char nothing_live[] = "nothing in it is live";
static const char slides_down[] = "its live objects slide together";

void free_humongous(struct collection *collection, size_t position, const char *reason)
{
    size_t end = position + region_extent(&collection->replay->before, position);
    for (size_t i = position; i < end; i++) {
        collection_select(collection, i, FATE_FREED, reason);
        region_release(&collection->replay->after, i);
    }
}

void explain_extent(struct collection *collection, size_t position, const char *reason)
{
    size_t end = position + region_extent(&collection->replay->before, position);
    for (size_t i = position; i < end; i++)
        collection->replay->outcomes[i].reason = reason;
}

static void select_for_sliding(struct collection *collection, size_t position)
{
    const struct region *region = &collection->replay->before.regions[position];
    if (region->used == 0)
        return;
    collection_add_candidate(collection, position);
    collection_select(collection, position, region->live ? FATE_COMPACTED : FATE_FREED,
                      region->live ? slides_down : nothing_live);
}

static void keep_in_place(struct collection *collection, size_t position, const char *reason)
{
    collection_add_candidate(collection, position);
    collection->replay->outcomes[position].fate = FATE_KEPT;
    collection->replay->outcomes[position].reason = reason;
    region_become(&collection->replay->after, position, ROLE_OLD);
}

/* Decides one region's fate, and tells whether objects may slide out of and into it. */
static bool judge_region(struct collection *collection, size_t position, const struct full_rules *rules)
{
    struct replay *replay = collection->replay;
    const struct region *region = &replay->before.regions[position];
    bool is_pinned = region->flags & REGION_PINNED;
    switch (region_role(&replay->before, region)) {
    case ROLE_UNCOMMITTED:
    case ROLE_UNREADABLE:
        return false;
    case ROLE_ARCHIVE:
        replay->outcomes[position].reason = "archived objects never move";
        return false;
    case ROLE_HUMONGOUS_START:
        if (region->live || is_pinned)
            explain_extent(collection, position, "a live humongous object stays");
        else
            free_humongous(collection, position, "its humongous object is dead");
        return replay->outcomes[position].fate == FATE_FREED;
    case ROLE_HUMONGOUS_CONTINUES:
        return replay->outcomes[position].fate == FATE_FREED;
    default:
        break;
    }
    if (is_pinned || region->live > replay->before.region_bytes * rules->dense_percent / 100) {
        keep_in_place(collection, position,
                      is_pinned ? "pinned by native code" : "too dense to be worth moving");
        return false;
    }
    select_for_sliding(collection, position);
    return true;
}

static void move_humongous(struct collection *collection)
{
    struct replay *replay = collection->replay;
    evacuate_humongous(&collection->evacuation);
    for (size_t position = 0; position < replay->before.region_count; position++) {
        if (region_role(&replay->before, &replay->before.regions[position]) != ROLE_HUMONGOUS_START ||
            replay->outcomes[position].copied_bytes == 0)
            continue;
        size_t end = position + region_extent(&replay->before, position);
        for (size_t i = position; i < end; i++)
            collection_select(collection, i, FATE_COMPACTED, "its humongous object moves down");
    }
}

struct error *full_cycle_of_regions(struct collection *collection, const struct full_rules *rules)
{
    TRY(collection_mark(collection, NULL));
    struct replay *replay = collection->replay;
    uint32_t *queue = ARENA_NEW(replay->arena, uint32_t, replay->before.region_count);
    if (!queue)
        return error_no_memory();
    size_t count = 0;
    for (size_t position = 0; position < replay->before.region_count; position++)
        if (judge_region(collection, position, rules))
            queue[count++] = (uint32_t)position;
    TRY(evacuate_sliding(&collection->evacuation, queue, count));
    if (rules->moves_humongous)
        move_humongous(collection);
    return NULL;
}

/* The young generation empties into the old one; what does not fit there stays at the bottom of eden. */
static struct error *full_cycle_of_spaces(struct collection *collection)
{
    static const enum region_role order[] = {ROLE_OLD, ROLE_EDEN, ROLE_SURVIVOR};
    TRY(collection_mark(collection, NULL));
    const struct heap *heap = &collection->replay->before;
    uint32_t *queue = ARENA_NEW(collection->replay->arena, uint32_t, heap->region_count);
    if (!queue)
        return error_no_memory();
    size_t count = 0;
    ARRAY_EACH(role, order) {
        for (size_t position = 0; position < heap->region_count; position++) {
            /* Spaces have no type for one that could not be read. */
            if (region_role(heap, &heap->regions[position]) != *role ||
                heap->regions[position].live == UNKNOWN)
                continue;
            select_for_sliding(collection, position);
            queue[count++] = (uint32_t)position;
        }
    }
    return evacuate_sliding(&collection->evacuation, queue, count);
}

static struct error *full_cycle_of_epsilon(struct collection *collection)
{
    sheet_line(&collection->replay->details, PAINT_WARNING,
               "Epsilon never collects. This is what a compacting collector would do with its heap.");
    return full_cycle_of_spaces(collection);
}

/* A generation can grow into the reserved room that follows it, up to its limit. */
static bool fits_in_spaces(struct collection *collection, uint64_t bytes)
{
    const struct heap *heap = &collection->replay->after;
    uint64_t young_limit = 0;
    uint64_t largest = 0;
    for (size_t i = 0; i < heap->region_count; i++) {
        const struct region *space = &heap->regions[i];
        if (region_role(heap, space) == ROLE_EDEN) {
            largest = max_u64(largest, space->end - space->top);
            young_limit =
                min_u64(flag_number(&collection->flags, "MaxNewSize", heap->reserved), heap->reserved);
        }
    }
    for (size_t i = 0; i < heap->region_count; i++) {
        const struct region *space = &heap->regions[i];
        uint64_t limit = max_u64(heap->reserved - young_limit, space->end - space->start);
        if (region_role(heap, space) == ROLE_OLD)
            largest = max_u64(largest, limit - min_u64(space->used, limit));
    }
    collection->replay->allocation_reason = arena_printf(
        collection->replay->arena, "the roomiest space would have %s free", format_bytes(largest).text);
    return bytes <= largest;
}

static struct error *full_cycle_of_shenandoah(struct collection *collection)
{
    return full_cycle_of_regions(collection,
                                 &(struct full_rules){.dense_percent = 100, .moves_humongous = true});
}

static bool fits_in_shenandoah(struct collection *collection, uint64_t bytes)
{
    return fits_in_regions(collection, bytes, collection->replay->after.region_bytes);
}

static const struct setting_rule settings[] = {
    {"SoftRefLRUPolicyMSPerMB", CYCLE_BIT(CYCLE_FULL), 0, INT32_MAX, false},
    {0},
};

const struct strategy shenandoah_strategy = {"shenandoah", CYCLE_BIT(CYCLE_FULL), settings,
                                             full_cycle_of_shenandoah, fits_in_shenandoah};
const struct strategy parallel_strategy = {"parallel", CYCLE_BIT(CYCLE_FULL), settings, full_cycle_of_spaces,
                                           fits_in_spaces};
const struct strategy serial_strategy = {"serial", CYCLE_BIT(CYCLE_FULL), settings, full_cycle_of_spaces,
                                         fits_in_spaces};
const struct strategy cms_strategy = {"cms", CYCLE_BIT(CYCLE_FULL), settings, full_cycle_of_spaces,
                                      fits_in_spaces};
const struct strategy epsilon_strategy = {"epsilon", CYCLE_BIT(CYCLE_FULL), settings, full_cycle_of_epsilon,
                                          fits_in_spaces};
