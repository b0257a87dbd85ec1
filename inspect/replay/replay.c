#include "inspect/replay/replay.h"

#include "inspect/replay/settings.h"
#include "inspect/replay/unloading.h"
#include "inspect/replay/verify.h"

#include <math.h>
#include <string.h>

static const struct strategy *const strategies[] = {
    &g1_strategy,     &zgc_strategy, &shenandoah_strategy, &parallel_strategy,
    &serial_strategy, &cms_strategy, &epsilon_strategy,
};

struct replay_traits replay_traits_of(const struct layout *layout)
{
    return (struct replay_traits){
        .prunes_candidates = layout_trait(layout, "g1.prunes-candidates") != 0,
        .keeps_dense_regions = layout_trait(layout, "g1.keeps-dense-regions") != 0,
        .moves_humongous = layout_trait(layout, "g1.moves-humongous") != 0,
        .candidate_group_size = (unsigned)layout_trait(layout, "g1.candidate-group-size"),
    };
}

unsigned replay_parts(enum cycle cycle)
{
    return cycle == CYCLE_YOUNG || cycle == CYCLE_MIXED ? PART_CARDS | PART_POLICY : 0;
}

static struct error *refuse_cycle(const struct strategy *strategy, enum cycle wanted, struct arena *arena)
{
    const char *possible = "";
    for (enum cycle cycle = 0; cycle < CYCLE_COUNT; cycle++)
        if (strategy->cycles & CYCLE_BIT(cycle))
            possible = arena_printf(arena, "%s%s%s", possible, *possible ? "|" : "", cycle_name(cycle));
    return error_new(ERROR_USAGE, "there is no %s cycle to replay on the %s collector; use --cycle %s",
                     cycle_name(wanted), strategy->collector, possible);
}

static const struct strategy *find_strategy(const char *collector)
{
    ARRAY_EACH(strategy, strategies)
        if (collector && strcmp((*strategy)->collector, collector) == 0)
            return *strategy;
    return NULL;
}

static struct error *settle_flags(const struct strategy *strategy, const struct flag_table *jvm_flags,
                                  const struct replay_request *request, struct arena *arena,
                                  struct flag_table *flags)
{
    if (!(strategy->cycles & CYCLE_BIT(request->cycle)))
        return refuse_cycle(strategy, request->cycle, arena);
    return settings_apply(strategy, jvm_flags, request, arena, flags);
}

static struct error *unknown_collector(void)
{
    return error_new(ERROR_FAILED, "this JVM runs a garbage collector that the replay does not know");
}

struct error *replay_check(const char *collector, const struct flag_table *flags,
                           const struct replay_request *request)
{
    const struct strategy *strategy = find_strategy(collector);
    if (!strategy)
        return unknown_collector();
    AUTO(arena) *arena = arena_create();
    struct flag_table changed;
    return arena ? settle_flags(strategy, flags, request, arena, &changed) : error_no_memory();
}

static void copy_heaps(struct replay *replay, const struct heap *heap)
{
    replay->before = replay->after = *heap;
    replay->before.regions =
        arena_copy(replay->arena, heap->regions, heap->region_count, sizeof *heap->regions);
    replay->after.regions =
        arena_copy(replay->arena, heap->regions, heap->region_count, sizeof *heap->regions);
    /* The collector's own bookkeeping is not replayed. */
    replay->after.extra_count = 0;
    replay->after.known_flags &= REGION_PINNED;
    replay->outcomes = ARENA_NEW(replay->arena, struct region_outcome, heap->region_count);
    replay->candidates = ARENA_NEW(replay->arena, uint32_t, heap->region_count);
    replay->selected = ARENA_NEW(replay->arena, uint32_t, heap->region_count);
}

static struct replay *replay_create(const struct heap *heap, enum cycle cycle)
{
    AUTO(arena) *arena = arena_create();
    struct replay *replay = arena ? ARENA_NEW(arena, struct replay, 1) : NULL;
    if (!replay)
        return NULL;
    replay->arena = replay->notes.arena = replay->details.arena = arena;
    replay->cycle = cycle;
    replay->exact_roots = replay->conservative_roots = UNKNOWN;
    replay->live_objects = replay->live_bytes = replay->stack_only_objects = replay->stack_only_bytes =
        UNKNOWN;
    replay->copied_objects = replay->copied_bytes = replay->reclaimed_bytes = replay->failed_bytes = UNKNOWN;
    replay->predicted_pause_ms = NAN;
    copy_heaps(replay, heap);
    if (!succeeded(arena_status(arena)))
        return NULL;
    arena = NULL;
    return replay;
}

static void sum_up_after(struct replay *replay)
{
    struct heap *after = &replay->after;
    uint64_t used_before = 0;
    for (size_t i = 0; i < replay->before.region_count; i++)
        used_before = add_known(used_before, replay->before.regions[i].used);
    uint64_t committed = 0;
    after->used = 0;
    for (size_t i = 0; i < after->region_count; i++) {
        const struct region *region = &after->regions[i];
        after->used = add_known(after->used, region->used);
        committed += region_role(after, region) == ROLE_UNCOMMITTED ? 0 : region->end - region->start;
    }
    after->committed = max_u64(after->committed, committed);
    if (used_before != UNKNOWN && after->used != UNKNOWN)
        replay->reclaimed_bytes = used_before - min_u64(after->used, used_before);
}

static struct error *collect(const struct strategy *strategy, struct collection *collection)
{
    const struct replay_input *input = collection->input;
    const struct replay_request *request = collection->request;
    struct replay *replay = collection->replay;
    TRY(settle_flags(strategy, input->flags, request, replay->arena, &collection->flags));
    TRY(settings_list(strategy, input->flags, &collection->flags, replay));
    TRY(strategy->run(collection));
    if (collection->evacuation.out_of_memory)
        return error_no_memory();
    if (collection->marking && replay->reclaimed_bytes == UNKNOWN)
        sum_up_after(replay);
    if (collection->marking && !collection->mark_options.collected &&
        flag_number(input->flags, "ClassUnloading", true))
        TRY(unloading_list(input->objects, collection->marking, replay));
    if (request->allocate) {
        /* The size of an array's elements is what users know, so its header is added here. */
        uint64_t bytes = request->allocate + 2 * sizeof(uint64_t);
        replay->allocation_bytes = request->allocate;
        replay->allocation_fits = strategy->fits(collection, bytes) ? FINDING_YES : FINDING_NO;
    }
    if (request->verify && collection->marking)
        TRY(verify_collection(collection));
    return arena_status(replay->arena);
}

static struct error *run_once(const struct replay_input *input, const struct replay_request *request,
                              struct marking_cache *cache, bool last_resort, struct replay **result)
{
    const struct strategy *strategy = find_strategy(input->snapshot->jvm.collector);
    if (!strategy)
        return unknown_collector();
    AUTO(replay) *replay = replay_create(input->snapshot->heap, request->cycle);
    if (!replay)
        return error_no_memory();
    replay->possible_cycles = strategy->cycles;
    replay->last_resort = last_resort;
    struct collection collection = {
        .input = input,
        .request = request,
        .replay = replay,
        .crew = {input->crew.threads, input->crew.progress, &replay->notes},
        .cache = cache,
        .evacuation.keep_moves = request->verify,
    };
    struct error *error = collect(strategy, &collection);
    vector_free(&collection.evacuation.moves);
    marking_cleanup(&collection.partial_marking);
    if (!error)
        *result = TAKE(replay);
    return error;
}

struct error *replay_run(const struct replay_input *input, const struct replay_request *request,
                         struct marking_cache *cache, struct replay **replay)
{
    __attribute__((cleanup(marking_cache_free))) struct marking_cache own_cache = {0};
    if (!cache)
        cache = &own_cache;
    if (request->last_resort)
        return run_once(input, request, cache, true, replay);
    AUTO(replay) *ordinary = NULL;
    TRY(run_once(input, request, cache, false, &ordinary));
    /* Before it throws an OutOfMemoryError, the JVM tries once more and spares nothing. */
    if (ordinary->allocation_fits == FINDING_NO && request->cycle == CYCLE_FULL)
        return run_once(input, request, cache, true, replay);
    *replay = TAKE(ordinary);
    return NULL;
}
