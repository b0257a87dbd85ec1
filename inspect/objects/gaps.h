/* The unused ends of the threads' allocation buffers, which hold no objects until a collection fills them. */
#pragma once

#include "inspect/objects/objects.h"
#include "inspect/vm/threads.h"

struct gap_layout {
    struct field buffer, start, top, end, allocation_end;
    struct variable prefetch_reserve, filler_reserve;
    struct constant in_native, blocked;
};

MUST_CHECK struct error *gap_layout_bind(struct jvm *jvm, struct gap_layout *layout);
/* Sets the gaps of `objects`. On an error, those found so far are there. */
MUST_CHECK struct error *gaps_read(const struct gap_layout *layout, const struct java_thread_list *threads,
                                   struct objects *objects);
