/* One thread's part in a marking: the hot loop. For inspect/graph only. */
#pragma once

#include "inspect/graph/mark.h"
#include "inspect/graph/mark_pool.h"

/* What the tracers share. */
struct trace {
    const struct objects *objects;
    const struct mark_options *options;
    const bool *has_nulled_field; /* by class index; may be NULL */
    struct marking *marking;
    struct mark_pool *pool;
    struct progress *progress;
    bool doubtful; /* it starts from objects that may be dead: check each reference, and forgive bad ones */
};

struct tracer;

/* Joins the pool. NULL when out of memory. */
struct tracer *tracer_create(const struct trace *trace);
/* Marks, with the others, all that they have been given leads to. Then adds its counts to the marking. */
void tracer_finish(struct tracer *tracer);

void tracer_add(struct tracer *tracer, uint64_t address);
/* Adds those of an object's references that the marking follows. */
void tracer_add_references(struct tracer *tracer, const struct object *object);
