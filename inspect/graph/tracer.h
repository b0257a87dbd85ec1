/* One thread's part in a marking: the hot loop. For inspect/graph only. */
#pragma once

#include "inspect/graph/mark.h"
#include "inspect/graph/mark_pool.h"

/* What the tracers of one round share. */
struct trace {
    const struct objects *objects;
    const struct mark_options *options;
    const bool *has_nulled_field; /* by class index; may be NULL */
    struct marking *marking;
    struct mark_pool pool;
    struct progress *progress;
    /* References that lead further than this wait for a sweep by address, which spares the TLB and the disk.
     */
    uint64_t reach;
    bool alone;    /* there is one tracer, so bits need no atomic instructions */
    bool doubtful; /* it starts from objects that may be dead: check each reference, and forgive bad ones */
};

struct tracer;

/* Joins the pool. NULL when out of memory. */
struct tracer *tracer_create(struct trace *trace);
/* Helps the others until all is done, then adds its counts to the marking. */
void tracer_finish(struct tracer *tracer);

void tracer_add(struct tracer *tracer, uint64_t address);
/* Adds whatever an object refers to, as if all its references were strong. */
void tracer_add_references(struct tracer *tracer, const struct object *object);
/* Marks all that it has been given, and what that leads to. */
void tracer_drain(struct tracer *tracer);
