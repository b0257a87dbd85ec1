/* A heap that is full of live objects. */
#include "inspect/diagnose/inquiry.h"

#include <string.h>

/* Shares of the capacity, in percent. */
enum {
    FULL_BY_ITSELF = 90,
    FULL_WITH_AN_ERROR = 70, /* collectors keep reserves, and cannot use the ends of their regions */
    FULL_FOR_A_GROWING_ARRAY = 25,
};

enum {
    MAJORITY = 50,
    NEARLY_HALF = 49,
};

/* A collection or a buffer that grows asks for up to twice the array that it has. */
static bool was_growing_an_array(const struct inquiry *inquiry)
{
    const struct failed_request *request = &inquiry->request;
    if (!request->class || !inquiry->collected || inquiry->collected->allocation_fits != FINDING_NO ||
        !at_least_percent(inquiry->live, inquiry->capacity, FULL_FOR_A_GROWING_ARRAY))
        return false;
    return at_least_percent(inquiry_largest_array(inquiry, request->class, request->bytes).size,
                            request->bytes, NEARLY_HALF);
}

static bool is_full(const struct inquiry *inquiry)
{
    uint64_t taken =
        inquiry->live +
        (inquiry->statistics.humongous_waste == UNKNOWN ? 0 : inquiry->statistics.humongous_waste);
    bool has_failed =
        inquiry->heap_shortage != SHORTAGE_NOT_SEEN && inquiry->request.bytes < inquiry->capacity;
    return at_least_percent(taken, inquiry->capacity, has_failed ? FULL_WITH_AN_ERROR : FULL_BY_ITSELF);
}

static const char *owner_sentence(const struct inquiry *inquiry)
{
    static const char *const subjects[] = {"One static field holds", "One thread holds",
                                           "One thread's local variable holds", "One kind of object takes"};
    const struct owner_list *owners = &inquiry->diagnosis->owners;
    if (!owners->count || !at_least_percent(owners->owners[0].retained, owners->live_bytes, MAJORITY))
        return "No single owner holds most of them.";
    const struct owner *owner = &owners->owners[0];
    const char *subject = subjects[owner->kind];
    if (owner->is_shared)
        subject = "Objects that several owners share take";
    else if (owner->kind != OWNER_STATIC && owner->kind != OWNER_OTHER && strchr(owner->name, '*'))
        subject = "Threads of one kind hold";
    return arena_printf(inquiry->diagnosis->arena, "%s %s.", subject,
                        format_percent(owner->retained, owners->live_bytes).text);
}

static struct error *advise_on_owner(struct inquiry *inquiry, const struct owner *owner)
{
    struct diagnosis *diagnosis = inquiry->diagnosis;
    AUTO(replay) *without = NULL;
    TRY(inquiry_replay_without(inquiry, owner, &without));
    uint64_t remaining =
        without ? without->live_bytes : inquiry->live - min_u64(inquiry->live, owner->retained);
    sheet_entry(&diagnosis->figures, "heap.live_without_owner", NULL, value_bytes(remaining));
    if (without &&
        !at_least_percent(inquiry->live - min_u64(inquiry->live, remaining), owner->retained, MAJORITY))
        diagnosis_advise(diagnosis,
                         "Clearing %s is not enough: %s would remain, because others hold the same objects. "
                         "gcatlas object shows who refers to one.",
                         inquiry_fields_text(inquiry, owner), format_bytes(remaining).text);
    else if (without)
        diagnosis_advise(diagnosis, "Without %s, %s would remain (checked by replay).",
                         inquiry_fields_text(inquiry, owner), format_bytes(remaining).text);
    else if (owner->is_shared)
        diagnosis_advise(diagnosis,
                         "Without these objects, %s would remain. Each of their holders must let go of them; "
                         "gcatlas object shows who refers to one.",
                         format_bytes(remaining).text);
    else
        diagnosis_advise(diagnosis, "Without what %s holds, %s would remain.%s",
                         owner->kind == OWNER_OTHER ? "the largest owner" : owner->name,
                         format_bytes(remaining).text,
                         owner->thread_local ? " Call remove() on the ThreadLocal when a task ends." : "");
    return NULL;
}

/* What is live only because a finalizer has yet to run. 0 if that cannot be told. */
static struct error *measure_finalizable(struct inquiry *inquiry, uint64_t *bytes)
{
    AUTO(replay) *without = NULL;
    AUTO_VECTOR struct nulled_fields fields = {0};
    if (inquiry->collected &&
        succeeded(nulled_fields_add(inquiry->objects, "java.lang.ref.Finalizer.referent", &fields)))
        TRY(inquiry_replay(inquiry, (struct replay_request){.without = fields, .keeps_locals = true},
                           &without));
    *bytes = without ? inquiry->live - min_u64(inquiry->live, without->live_bytes) : 0;
    return NULL;
}

/* The queue of finalizers is a linked list with many ways in, so no owner gets the blame for it. */
static struct error *judge_finalizers(struct inquiry *inquiry)
{
    struct diagnosis *diagnosis = inquiry->diagnosis;
    const struct owner *owner = diagnosis->owners.count ? &diagnosis->owners.owners[0] : NULL;
    uint64_t waiting = 0;
    if (owner && (owner->kind == OWNER_OTHER || owner->is_shared || strstr(owner->name, "Finalizer")))
        TRY(measure_finalizable(inquiry, &waiting));
    if (!at_least_percent(waiting, inquiry->live, MAJORITY))
        return NULL;
    diagnosis_conclude(diagnosis, VERDICT_HEAP_FULL,
                       "The heap is full of objects that wait to be finalized. They take %s.",
                       format_percent(waiting, inquiry->live).text);
    sheet_entry(&diagnosis->figures, "heap.awaiting_finalization", NULL, value_bytes(waiting));
    diagnosis_advise(
        diagnosis,
        "Once their finalize() methods have run, %s would remain (checked by replay). One thread, "
        "\"Finalizer\", runs them all: it is blocked in one, or cannot keep up.",
        format_bytes(inquiry->live - waiting).text);
    return NULL;
}

struct error *judge_full_heap(struct inquiry *inquiry)
{
    struct diagnosis *diagnosis = inquiry->diagnosis;
    bool full = is_full(inquiry);
    if (!full && !was_growing_an_array(inquiry))
        return NULL;
    TRY(inquiry_blame_largest(inquiry));
    if (full)
        TRY(judge_finalizers(inquiry));
    if (diagnosis->summary)
        return NULL;
    diagnosis_conclude(diagnosis, VERDICT_HEAP_FULL, "%s %s",
                       full ? "The heap is full of live objects."
                            : "Live objects leave no room for an array to grow.",
                       owner_sentence(inquiry));
    const struct owner *owner = diagnosis->owners.count ? &diagnosis->owners.owners[0] : NULL;
    if (owner && owner->kind == OWNER_STACK && inquiry->heap_shortage != SHORTAGE_NOW)
        diagnosis_observe(diagnosis,
                          "Stacks are read conservatively: if that variable is no longer in use, the "
                          "JVM's next collection frees what it holds.");
    if (owner && !inquiry->is_partial)
        TRY(advise_on_owner(inquiry, owner));
    diagnosis_advise(diagnosis, "A larger -Xmx helps only if all of this is needed and has stopped growing.");
    return NULL;
}

struct error *judge_epsilon(struct inquiry *inquiry)
{
    uint64_t used = inquiry->snapshot->heap->used;
    if (!flag_is_on(inquiry->input->flags, "UseEpsilonGC") || used == UNKNOWN ||
        !at_least_percent(used, inquiry->capacity, FULL_BY_ITSELF))
        return NULL;
    diagnosis_conclude(inquiry->diagnosis, VERDICT_HEAP_FULL,
                       "The heap is full, because the Epsilon collector never frees garbage.");
    diagnosis_advise(inquiry->diagnosis,
                     "Use another collector, or an -Xmx above all that is ever allocated.");
    return NULL;
}
