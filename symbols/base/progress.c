#include "symbols/base/progress.h"

#include <time.h>

void progress_begin(struct progress *progress, const char *stage, uint64_t total)
{
    if (!progress)
        return;
    progress->done = 0;
    progress->total = total;
    progress->stage = stage;
}

bool progress_advance(struct progress *progress, uint64_t amount)
{
    if (!progress)
        return true;
    atomic_fetch_add_explicit(&progress->done, amount, memory_order_relaxed);
    return !atomic_load_explicit(&progress->cancelled, memory_order_relaxed);
}

struct error *progress_end(struct progress *progress)
{
    if (!progress)
        return NULL;
    progress->stage = NULL;
    return progress->cancelled ? error_new(ERROR_CANCELLED, "interrupted") : NULL;
}

double clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
