/* The facts that the rules share, and their means of trying a remedy. For inspect/diagnose only. */
#pragma once

#include "inspect/diagnose/diagnose.h"
#include "inspect/diagnose/failed_request.h"

/* How sure it is that a resource has run out. */
enum shortage {
    SHORTAGE_NOT_SEEN,
    SHORTAGE_EARLIER, /* an OutOfMemoryError was thrown at some time, and the JVM went on */
    SHORTAGE_NOW,     /* it is what ends the JVM */
};

struct inquiry {
    const struct replay_input *input;
    const struct snapshot *snapshot;
    struct objects *objects;
    struct ownership *ownership;
    struct diagnosis *diagnosis;
    struct marking_cache markings;

    enum shortage heap_shortage, metaspace_shortage;
    struct failed_request request;
    uint64_t capacity; /* the most that live objects could ever take */
    uint64_t live;     /* without what only soft references hold */
    bool is_partial;   /* so `live` is a lower bound, and nothing is checked by replay */
    /* The collection that precedes an OutOfMemoryError; NULL if it cannot be replayed. */
    struct replay *collected;
    /* The heap after that collection, the JVM's own if it has just run; may be NULL. */
    const struct heap *settled;
    struct heap_statistics statistics; /* of `settled` */
};

/* A rule that applies concludes the diagnosis; one that does not leaves it without a summary. */
typedef struct error *rule(struct inquiry *inquiry);
MUST_CHECK struct error *judge_loaders(struct inquiry *inquiry);
MUST_CHECK struct error *judge_humongous_waste(struct inquiry *inquiry);
MUST_CHECK struct error *judge_fragmentation(struct inquiry *inquiry);
MUST_CHECK struct error *judge_full_heap(struct inquiry *inquiry);
MUST_CHECK struct error *judge_epsilon(struct inquiry *inquiry);

static inline bool at_least_percent(uint64_t part, uint64_t total, unsigned percent)
{
    return (double)part * 100 >= (double)total * percent;
}

/*
 * The last collection before an OutOfMemoryError, after which the request that failed is tried again.
 * `*replay` stays NULL, and the notes say why, if this heap cannot be replayed.
 */
MUST_CHECK struct error *inquiry_replay(struct inquiry *inquiry, struct replay_request request,
                                        struct replay **replay);
/* The same as if the owner's static field, and one that it shares with, were null. NULL for other owners. */
MUST_CHECK struct error *inquiry_replay_without(struct inquiry *inquiry, const struct owner *owner,
                                                struct replay **replay);
/* "BY_REQUEST", or "BY_REQUEST and IN_ORDER": the fields that such a replay goes without. */
const char *inquiry_fields_text(const struct inquiry *inquiry, const struct owner *owner);

/* Puts the largest of these owners into the diagnosis. */
void inquiry_blame(struct inquiry *inquiry, const struct owner_list *owners);
MUST_CHECK struct error *inquiry_blame_largest(struct inquiry *inquiry);
/* The largest live array that is smaller than `below`, of this class unless it is NULL. Size 0 if none. */
struct object inquiry_largest_array(const struct inquiry *inquiry, const struct java_class *class,
                                    uint64_t below);
/* "byte[20971520], 20.0 MB", "int[1024][], 4.0 KB" */
const char *inquiry_request_text(const struct inquiry *inquiry);
