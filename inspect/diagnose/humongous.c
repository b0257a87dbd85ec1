/* The two ways in which humongous objects spoil a heap of regions that has room for its live objects. */
#include "inspect/diagnose/inquiry.h"

#include <inttypes.h>

/* In percent of the heap. */
enum {
    HARMFUL_WASTE = 25,
    LITTLE_FREE = 10,
    LITTLE_FREE_WITH_AN_ERROR = 30,
    PLENTY_FREE = 25,
    SHORT_RUN = 5,
};

enum {
    FEWEST_REGIONS = 8,
    MAP_LINES = 6,
};

/* What every JDK accepts. */
#define LARGEST_REGION_BYTES (32 * MIB)

/* An unreadable region may be a free one, which would lengthen a run or join two. */
static bool has_regions(const struct inquiry *inquiry)
{
    return inquiry->settled && inquiry->settled->region_bytes && !has_unreadable_region(inquiry->settled) &&
           inquiry->statistics.humongous_objects > 0;
}

static struct error *blame_humongous_objects(struct inquiry *inquiry)
{
    const struct heap *heap = inquiry->snapshot->heap;
    AUTO_VECTOR struct address_list starts = {0};
    for (size_t i = 0; i < heap->region_count; i++)
        if (region_role(heap, &heap->regions[i]) == ROLE_HUMONGOUS_START)
            TRY(vector_push(&starts, heap->regions[i].start));
    struct owner_list owners;
    TRY(ownership_owners_of(inquiry->ownership, &starts, inquiry->diagnosis->arena, &owners));
    inquiry_blame(inquiry, &owners);
    return NULL;
}

static void add_figures(const struct inquiry *inquiry)
{
    struct sheet *figures = &inquiry->diagnosis->figures;
    const struct heap_statistics *statistics = &inquiry->statistics;
    sheet_entry(figures, "heap.region_size", NULL, value_bytes(inquiry->settled->region_bytes));
    sheet_entry(figures, "heap.free_regions", NULL, value_count(statistics->free_regions));
    sheet_entry(figures, "heap.longest_free_run", NULL, value_count(statistics->longest_free_run));
    sheet_entry(figures, "heap.humongous_objects", NULL, value_count(statistics->humongous_objects));
    sheet_entry(figures, "heap.humongous_waste", NULL, value_bytes(statistics->humongous_waste));
}

typedef bool cure_test(const struct inquiry *inquiry, const struct replay *replay,
                       const struct heap_statistics *after);

/* Advises the smallest region size whose replay passes the test. */
static struct error *advise_region_size(struct inquiry *inquiry, cure_test *cures)
{
    uint64_t largest = min_u64(LARGEST_REGION_BYTES, inquiry->capacity / FEWEST_REGIONS);
    if (!inquiry->collected || !flag_is_on(inquiry->input->flags, "UseG1GC"))
        return NULL;
    for (uint64_t bytes = inquiry->settled->region_bytes * 2; bytes <= largest; bytes *= 2) {
        const char *assignment =
            arena_printf(inquiry->diagnosis->arena, "G1HeapRegionSize=%" PRIu64 "m", bytes / MIB);
        AUTO(replay) *replay = NULL;
        TRY(inquiry_replay(
            inquiry, (struct replay_request){.assignments = &assignment, .assignment_count = 1}, &replay));
        if (!replay)
            return NULL;
        struct heap_statistics after;
        heap_statistics(&replay->after, &after);
        if (replay->failed_bytes || !cures(inquiry, replay, &after))
            continue;
        sheet_entry(&inquiry->diagnosis->figures, "heap.better_region_size", NULL, value_bytes(bytes));
        diagnosis_advise(
            inquiry->diagnosis,
            "With -XX:%s, %s would be humongous and %s would be free, %s of it in one run (checked by "
            "replay).",
            assignment,
            after.humongous_objects ? format_counted(after.humongous_objects, "object", "objects").text
                                    : "no object",
            format_bytes(after.free_regions * bytes).text, format_bytes(after.longest_free_run * bytes).text);
        break;
    }
    return NULL;
}

static bool cures_waste(const struct inquiry *inquiry, const struct replay *replay,
                        const struct heap_statistics *after)
{
    const struct heap_statistics *now = &inquiry->statistics;
    uint64_t free_now = now->free_regions * inquiry->settled->region_bytes;
    return after->humongous_waste <= now->humongous_waste / 4 &&
           after->free_regions * replay->after.region_bytes >= free_now + now->humongous_waste / 4;
}

struct error *judge_humongous_waste(struct inquiry *inquiry)
{
    const struct heap_statistics *statistics = &inquiry->statistics;
    if (!has_regions(inquiry) || statistics->humongous_waste == UNKNOWN ||
        !at_least_percent(statistics->humongous_waste, inquiry->capacity, HARMFUL_WASTE))
        return NULL;
    uint64_t region_bytes = inquiry->settled->region_bytes;
    if (at_least_percent(statistics->free_regions * region_bytes, inquiry->capacity,
                         inquiry->heap_shortage ? LITTLE_FREE_WITH_AN_ERROR : LITTLE_FREE))
        return NULL;
    struct diagnosis *diagnosis = inquiry->diagnosis;
    diagnosis_conclude(diagnosis, VERDICT_HUMONGOUS_WASTE,
                       "%s of the heap is lost in the unused ends of humongous regions.",
                       format_percent(statistics->humongous_waste, inquiry->capacity).text);
    diagnosis_observe(
        diagnosis, "%s of %s on average take whole regions of %s, and leave %s of them unused. %s free.",
        format_counted(statistics->humongous_objects, "humongous object", "humongous objects").text,
        format_bytes(statistics->humongous_bytes / statistics->humongous_objects).text,
        format_bytes(region_bytes).text, format_bytes(statistics->humongous_waste).text,
        format_counted(statistics->free_regions, "region is", "regions are").text);
    add_figures(inquiry);
    TRY(blame_humongous_objects(inquiry));
    TRY(advise_region_size(inquiry, cures_waste));
    diagnosis_advise(diagnosis,
                     "Arrays of under %s, or a little under a multiple of %s, waste next to nothing.",
                     format_bytes(region_bytes / 2).text, format_bytes(region_bytes).text);
    return NULL;
}

/* Without the size of the request, only a heap that is cut into many pieces is evidence enough. */
static bool is_fragmented(const struct inquiry *inquiry)
{
    uint64_t free_regions = inquiry->statistics.free_regions, run = inquiry->statistics.longest_free_run;
    uint64_t region_bytes = inquiry->settled->region_bytes, regions = inquiry->capacity / region_bytes;
    if (!at_least_percent(free_regions, regions, PLENTY_FREE))
        return false;
    if (inquiry->request.class) {
        uint64_t needed = divide_up(inquiry->request.bytes, region_bytes);
        return needed > run && needed <= free_regions;
    }
    if (inquiry->heap_shortage)
        return run <= free_regions / 3;
    return run <= free_regions / 8 && !at_least_percent(run, regions, SHORT_RUN);
}

static bool cures_fragmentation(const struct inquiry *inquiry, const struct replay *replay,
                                const struct heap_statistics *after)
{
    return after->humongous_objects <= inquiry->statistics.humongous_objects / 4 &&
           replay->allocation_fits != FINDING_NO &&
           after->longest_free_run * replay->after.region_bytes >
               inquiry->statistics.longest_free_run * inquiry->settled->region_bytes;
}

static struct error *advise_on_obstacles(struct inquiry *inquiry)
{
    const struct owner_list *owners = &inquiry->diagnosis->owners;
    AUTO(replay) *without = NULL;
    if (owners->count)
        TRY(inquiry_replay_without(inquiry, &owners->owners[0], &without));
    if (without) {
        struct heap_statistics after;
        heap_statistics(&without->after, &after);
        diagnosis_advise(inquiry->diagnosis,
                         "Without %s, the longest free run would be %s (checked by replay).",
                         inquiry_fields_text(inquiry, &owners->owners[0]),
                         format_bytes(after.longest_free_run * without->after.region_bytes).text);
    }
    diagnosis_advise(inquiry->diagnosis, "Arrays of under %s can be moved, and so never stand in the way.",
                     format_bytes(inquiry->settled->region_bytes / 2).text);
    return NULL;
}

struct error *judge_fragmentation(struct inquiry *inquiry)
{
    if (!has_regions(inquiry) || !is_fragmented(inquiry))
        return NULL;
    struct diagnosis *diagnosis = inquiry->diagnosis;
    const struct heap_statistics *statistics = &inquiry->statistics;
    uint64_t region_bytes = inquiry->settled->region_bytes;
    diagnosis_conclude(
        diagnosis, VERDICT_FRAGMENTATION, "%s is free, but no more than %s in one piece. %s in the way.",
        format_bytes(statistics->free_regions * region_bytes).text,
        format_bytes(statistics->longest_free_run * region_bytes).text,
        format_counted(statistics->humongous_objects, "humongous object stands", "humongous objects stand")
            .text);
    diagnosis_observe(
        diagnosis, "A large array needs free regions in a row%s. Of %s free regions, the longest run is %s.",
        inquiry->request.class ? arena_printf(diagnosis->arena, ", this one %" PRIu64,
                                              divide_up(inquiry->request.bytes, region_bytes))
                               : "",
        format_count(statistics->free_regions).text, format_count(statistics->longest_free_run).text);
    if (inquiry->heap_shortage && !inquiry->request.class)
        diagnosis_observe(diagnosis,
                          "The size of the request that failed is not recorded. If it was above %s, it "
                          "would have failed in any case.",
                          format_bytes(statistics->free_regions * region_bytes).text);
    add_figures(inquiry);
    struct map map;
    TRY(heap_map(inquiry->snapshot->heap, diagnosis->arena, &map));
    map.title = "";
    map.text_lines = MAP_LINES;
    sheet_map(&diagnosis->figures, &map);
    TRY(blame_humongous_objects(inquiry));
    TRY(advise_region_size(inquiry, cures_fragmentation));
    return advise_on_obstacles(inquiry);
}
