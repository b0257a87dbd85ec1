/* Gathers the facts, and asks the rules in turn. */
#include "inspect/diagnose/inquiry.h"
#include "inspect/model/metaspace.h"

enum {
    ROOMY_PERCENT = 80, /* of the capacity; live objects above this are too close to call */
    WORTH_NAMING_PERCENT = 25,
    LARGE_ARRAY_PERCENT = 10,
};

unsigned diagnosis_parts(void)
{
    return PART_VM | PART_METASPACE | replay_parts(CYCLE_FULL);
}

static enum shortage shortage_of(bool ends_the_jvm, uint64_t errors)
{
    if (ends_the_jvm)
        return SHORTAGE_NOW;
    return errors && errors != UNKNOWN ? SHORTAGE_EARLIER : SHORTAGE_NOT_SEEN;
}

static void read_shortages(struct inquiry *inquiry)
{
    const struct vm_state *vm = inquiry->snapshot->vm;
    if (!vm)
        return;
    enum exhausted_resource exhausted = vm->ending.exhausted;
    inquiry->diagnosis->ending = &vm->ending;
    inquiry->heap_shortage = shortage_of(exhausted == EXHAUSTED_HEAP, vm->heap_errors);
    inquiry->metaspace_shortage =
        shortage_of(exhausted == EXHAUSTED_METASPACE || exhausted == EXHAUSTED_CLASS_SPACE,
                    add_known(vm->metaspace_errors, vm->class_space_errors));
    inquiry->request = failed_request_find(inquiry->objects, &vm->ending);
}

/* A survivor space that is kept empty is no room for live objects. */
static uint64_t capacity_of(const struct heap *heap, const struct flag_table *flags)
{
    uint64_t capacity = min_u64(flag_number(flags, "MaxHeapSize", heap->reserved), heap->reserved);
    uint64_t survivor = 0;
    for (size_t i = 0; !heap->region_bytes && i < heap->region_count; i++)
        if (region_role(heap, &heap->regions[i]) == ROLE_SURVIVOR && heap->regions[i].used == 0)
            survivor += heap->regions[i].end - heap->regions[i].start;
    return capacity - min_u64(survivor, capacity / 4);
}

static struct error *measure_heap(struct inquiry *inquiry)
{
    const struct heap *heap = inquiry->snapshot->heap;
    inquiry->capacity = capacity_of(heap, inquiry->input->flags);
    inquiry->live = ownership_marking(inquiry->ownership)->total.bytes;
    inquiry->is_partial = !marking_is_whole(inquiry->input, ownership_marking(inquiry->ownership));
    if (!inquiry->is_partial)
        TRY(inquiry_replay(inquiry, (struct replay_request){0}, &inquiry->collected));
    if (inquiry->heap_shortage == SHORTAGE_NOW)
        inquiry->settled = heap;
    else if (inquiry->collected)
        inquiry->settled = &inquiry->collected->after;
    if (inquiry->settled)
        heap_statistics(inquiry->settled, &inquiry->statistics);
    return NULL;
}

static void observe_heap(const struct inquiry *inquiry)
{
    struct diagnosis *diagnosis = inquiry->diagnosis;
    uint64_t freed = inquiry->collected ? inquiry->collected->reclaimed_bytes : UNKNOWN;
    const char *freeing = freed == UNKNOWN ? "" : " A full collection would free under 1 MB.";
    if (freed != UNKNOWN && freed >= MIB)
        freeing =
            arena_printf(diagnosis->arena, " A full collection that clears soft references would free %s.",
                         format_bytes(freed).text);
    diagnosis_observe(diagnosis, "Live objects take %s%s, %s of the %s that the heap can hold.%s",
                      inquiry->is_partial ? "at least " : "", format_bytes(inquiry->live).text,
                      format_percent(inquiry->live, inquiry->capacity).text,
                      format_bytes(inquiry->capacity).text, freeing);
    if (inquiry->request.class)
        diagnosis_observe(diagnosis, "The request that failed was for one %s.",
                          inquiry_request_text(inquiry));
    if (inquiry->heap_shortage == SHORTAGE_EARLIER)
        diagnosis_observe(
            diagnosis, "The JVM has thrown %s for the heap.",
            format_counted(inquiry->snapshot->vm->heap_errors, "OutOfMemoryError", "OutOfMemoryErrors").text);
    sheet_entry(&diagnosis->figures, "heap.capacity", NULL, value_bytes(inquiry->capacity));
    sheet_entry(&diagnosis->figures, "heap.live", NULL, value_bytes(inquiry->live));
    sheet_entry(&diagnosis->figures, "heap.reclaimable", NULL, value_bytes(freed));
    sheet_entry(&diagnosis->figures, "heap.failed_request", NULL,
                value_bytes(inquiry->request.class ? inquiry->request.bytes : UNKNOWN));
}

/* Where the size of the request is not recorded, a buffer that was doubling is the usual suspect. */
static void observe_largest_array(const struct inquiry *inquiry)
{
    struct object array = inquiry_largest_array(inquiry, NULL, UINT64_MAX);
    if (array.size && at_least_percent(array.size, inquiry->capacity, LARGE_ARRAY_PERCENT))
        diagnosis_observe(inquiry->diagnosis,
                          "The size of the request that failed is not recorded. The largest %s takes %s; if "
                          "it was being grown, a second one of up to %s had to fit beside it.",
                          array.class->name, format_bytes(array.size).text,
                          format_bytes(2 * array.size).text);
}

static const char *roomy_failure_text(const struct inquiry *inquiry)
{
    struct arena *arena = inquiry->diagnosis->arena;
    if (inquiry->request.class && inquiry->collected && inquiry->collected->allocation_fits == FINDING_NO)
        return arena_printf(arena, "The heap has room, but one request for %s was more than it could give.",
                            format_bytes(inquiry->request.bytes).text);
    return "The heap is neither full nor fragmented. Perhaps one very large array was asked for, or what "
           "filled the heap has been let go.";
}

/* Why the JVM cannot be called healthy, although no rule applies; NULL if it can. */
static const char *doubt_text(const struct inquiry *inquiry)
{
    const struct vm_state *vm = inquiry->snapshot->vm;
    if (inquiry->snapshot->in_collection)
        return "The JVM was inside a collection, when objects cannot be traced reliably, and those that were "
               "show no cause. gcatlas vm shows its recent collections.";
    if (inquiry->is_partial)
        return "Not every live object could be traced, and those that were show no cause.";
    if (inquiry->heap_shortage == SHORTAGE_NOW)
        return roomy_failure_text(inquiry);
    if (vm && vm->ending.exhausted == EXHAUSTED_ARRAY_LIMIT)
        return "The program asked for a longer array than any heap can hold.";
    if (vm && vm->ending.exhausted == EXHAUSTED_NATIVE_MEMORY)
        return "Memory outside the Java heap ran out. gcatlas vm shows the threads and any native memory "
               "figures.";
    if (vm && vm->ending.kind > ENDING_SIGNAL)
        return "Nothing in the heap or in metaspace explains this error.";
    if (inquiry->heap_shortage || inquiry->metaspace_shortage)
        return "The JVM ran out of memory earlier, but has room now.";
    if (at_least_percent(inquiry->live, inquiry->capacity, ROOMY_PERCENT))
        return "The heap is close to full, but nothing shows that an allocation has failed.";
    if (!vm || !inquiry->snapshot->metaspace || vm->safepoint.state == SAFEPOINT_UNKNOWN)
        return "The heap has room, but metaspace or the JVM's state could not be read.";
    if (inquiry->snapshot->notes.partial)
        return "The heap and metaspace seem to have room, but not everything could be read: see the "
               "warnings.";
    return NULL;
}

static struct error *judge_the_rest(struct inquiry *inquiry)
{
    struct diagnosis *diagnosis = inquiry->diagnosis;
    const char *doubt = doubt_text(inquiry);
    if (doubt) {
        diagnosis_conclude(diagnosis, VERDICT_UNKNOWN, "%s", doubt);
        if (inquiry->heap_shortage == SHORTAGE_NOW && !inquiry->request.class)
            observe_largest_array(inquiry);
        return at_least_percent(inquiry->live, inquiry->capacity, WORTH_NAMING_PERCENT)
                   ? inquiry_blame_largest(inquiry)
                   : NULL;
    }
    const struct metaspace *metaspace = inquiry->snapshot->metaspace;
    diagnosis_conclude(diagnosis, VERDICT_HEALTHY,
                       "The heap and metaspace have room, and no safepoint is held up.");
    diagnosis_observe(diagnosis, "Metaspace has %s committed, for %s.",
                      format_bytes(metaspace_committed(metaspace)).text,
                      format_counted(metaspace->loader_count, "loader", "loaders").text);
    return NULL;
}

/* What ended the JVM is explained first, even if something else is wrong as well. */
static struct error *ask_rules(struct inquiry *inquiry)
{
    static rule *const heap_rules[] = {judge_humongous_waste, judge_fragmentation, judge_full_heap,
                                       judge_epsilon};
    const struct diagnosis *diagnosis = inquiry->diagnosis;
    if (inquiry->metaspace_shortage != SHORTAGE_NOW) {
        observe_heap(inquiry);
        ARRAY_EACH(judge, heap_rules)
            if (!diagnosis->summary)
                TRY((*judge)(inquiry));
    }
    if (!diagnosis->summary && inquiry->heap_shortage != SHORTAGE_NOW)
        TRY(judge_loaders(inquiry));
    return diagnosis->summary ? NULL : judge_the_rest(inquiry);
}

static void inquiry_free(struct inquiry *inquiry)
{
    replay_cleanup(&inquiry->collected);
    marking_cache_free(&inquiry->markings);
}

struct error *diagnose_memory(const struct replay_input *replay, struct objects *objects,
                              struct ownership *ownership, struct diagnosis *diagnosis)
{
    __attribute__((cleanup(inquiry_free))) struct inquiry inquiry = {replay, replay->snapshot, objects,
                                                                     ownership, .diagnosis = diagnosis};
    read_shortages(&inquiry);
    TRY(measure_heap(&inquiry));
    TRY(ask_rules(&inquiry));
    return arena_status(diagnosis->arena);
}
