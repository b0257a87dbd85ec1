#include "inspect/model/history.h"

#include "inspect/model/metaspace.h"

#include <time.h>

struct history_point history_point_of(const struct snapshot *snapshot)
{
    const struct heap *heap = snapshot->heap;
    struct history_point point = {
        .taken_at = snapshot->taken_at,
        .pause_ms = snapshot->pause_ms,
        .collections = snapshot->collections,
        .full_collections = snapshot->full_collections,
        .used = heap ? heap->used : UNKNOWN,
        .committed = heap ? heap->committed : UNKNOWN,
        .metaspace_used = snapshot->metaspace ? metaspace_usage(snapshot->metaspace).used : UNKNOWN,
    };
    ARRAY_EACH(used, point.used_by_role)
        *used = heap ? 0 : UNKNOWN;
    for (size_t i = 0; heap && i < heap->region_count; i++) {
        uint64_t *used = &point.used_by_role[region_role(heap, &heap->regions[i])];
        *used = add_known(*used, heap->regions[i].used);
    }
    return point;
}

struct phrase format_time_of_day(double seconds)
{
    const double far_future = 1e11;
    struct phrase phrase = {"?"};
    time_t moment = seconds > 0 && seconds < far_future ? (time_t)seconds : 0;
    struct tm parts;
    if (moment && localtime_r(&moment, &parts))
        strftime(phrase.text, sizeof phrase.text, "%H:%M:%S", &parts);
    return phrase;
}
