/* Long work tells how far it is and learns that it should stop. Any thread may call; NULL is a valid
 * progress. */
#pragma once

#include "symbols/base/error.h"

#include <stdatomic.h>

struct progress {
    _Atomic(const char *) stage;  /* a string literal, or NULL while nothing is under way */
    _Atomic uint64_t done, total; /* total is 0 when it is not known */
    atomic_bool cancelled;
};

void progress_begin(struct progress *progress, const char *stage, uint64_t total);
/* False once the work should stop. Call it every few milliseconds of work, not for every item. */
bool progress_advance(struct progress *progress, uint64_t amount);
/* Ends the stage; an ERROR_CANCELLED if the work was asked to stop. */
MUST_CHECK struct error *progress_end(struct progress *progress);

/* Milliseconds on the monotonic clock. */
double clock_ms(void);
