#include "inspect/parts.h"

struct activity_layout {
    struct field in_pause, collections;
};

static const struct need activity_needs[] = {
    WANT(struct activity_layout, in_pause, "CollectedHeap::_is_stw_gc_active",
         "CollectedHeap::_is_gc_active"),
    WANT(struct activity_layout, collections, "CollectedHeap::_total_collections"),
};

/* What a module's bind call gave: its state, or why it failed. */
struct binding {
    unsigned parts;
    void *state;
    const char *problem;
};

struct part_readers {
    struct jvm *jvm;
    struct activity_layout activity;
    const struct collector *collector;
    struct binding heap;
};

enum {
    COLLECTOR_PARTS = PART_HEAP | PART_CARDS | PART_POLICY | PART_OBJECTS
};

struct error *part_readers_create(struct jvm *jvm, struct part_readers **readers)
{
    struct part_readers *created = ARENA_NEW(jvm->arena, struct part_readers, 1);
    if (!created)
        return error_no_memory();
    created->jvm = jvm;
    created->collector = collector_detect(jvm);
    *readers = created;
    return LAYOUT_BIND(jvm->layout, activity_needs, &created->activity);
}

static struct error *keep_problem(struct jvm *jvm, struct binding *binding, struct error *error)
{
    if (error_is_fatal(error))
        return error;
    binding->problem = arena_reason(jvm->arena, error);
    return NULL;
}

static struct error *bind_collector(struct part_readers *readers)
{
    if (!readers->collector)
        return error_new(ERROR_LAYOUT, "this JVM runs a garbage collector that gcatlas does not know");
    return readers->collector->bind(readers->jvm, readers->heap.parts | PART_HEAP, &readers->heap.state);
}

struct error *parts_bind(struct part_readers *readers, unsigned parts)
{
    /* A bind that failed is tried again: the JVM may have been starting, or in the middle of a change. */
    if ((parts & COLLECTOR_PARTS) &&
        (readers->heap.problem || (parts & COLLECTOR_PARTS & ~readers->heap.parts))) {
        readers->heap.parts |= parts & COLLECTOR_PARTS;
        TRY(keep_problem(readers->jvm, &readers->heap, bind_collector(readers)));
    }
    return NULL;
}

void parts_read_summary(const struct part_readers *readers, struct snapshot *snapshot)
{
    const struct jvm *jvm = readers->jvm;
    const struct target_facts *facts = target_facts(jvm->target);
    snapshot->jvm = (struct jvm_summary){
        .version = arena_text(snapshot->arena, jvm->version),
        .feature = jvm->feature,
        .collector = readers->collector ? readers->collector->name : NULL,
        .collector_title = readers->collector ? readers->collector->title : NULL,
        .target = arena_text(snapshot->arena, facts->name),
        .pid = facts->pid ? (uint64_t)facts->pid : UNKNOWN,
        .is_live = facts->is_live,
    };

    struct reader r = reader_on(jvm->target);
    snapshot->in_collection = read_field(&r, jvm->heap, readers->activity.in_pause) != 0;

    /* The count of full collections is not exported, but follows the total and cannot exceed it. */
    r = reader_on(jvm->target);
    uint64_t all = read_field(&r, jvm->heap, readers->activity.collections);
    uint64_t full =
        read_field(&r, jvm->heap + readers->activity.collections.width, readers->activity.collections);
    snapshot->collections = r.failed ? UNKNOWN : all;
    snapshot->full_collections = r.failed || full > all ? UNKNOWN : full;
}

struct reading {
    const struct part_readers *readers;
    struct address_range card_detail;
    struct snapshot *snapshot;
};

static struct error *binding_problem(const struct binding *binding)
{
    return binding->problem ? error_new(ERROR_LAYOUT, "%s", binding->problem) : NULL;
}

static struct error *read_heap(const struct reading *reading)
{
    const struct part_readers *readers = reading->readers;
    TRY(binding_problem(&readers->heap));
    return readers->collector->read_heap(readers->heap.state, reading->snapshot);
}

static struct error *read_cards(const struct reading *reading)
{
    const struct part_readers *readers = reading->readers;
    return readers->collector->read_cards(readers->heap.state, reading->card_detail, reading->snapshot);
}

static struct error *read_policy(const struct reading *reading)
{
    const struct part_readers *readers = reading->readers;
    if (!readers->collector->read_policy)
        return NULL;
    return readers->collector->read_policy(readers->heap.state, reading->snapshot);
}

static const struct part_reader {
    unsigned part;
    bool needs_heap;
    const char *if_missing;
    struct error *(*read)(const struct reading *reading);
} part_table[] = {
    {PART_HEAP, false, "the heap is unavailable", read_heap},
    {PART_CARDS, true, "the cards are unavailable", read_cards},
    {PART_POLICY, true, "the collector's policy is unavailable", read_policy},
};

struct error *parts_read(const struct part_readers *readers, unsigned parts, struct address_range card_detail,
                         struct snapshot *snapshot)
{
    if (parts & COLLECTOR_PARTS)
        parts |= PART_HEAP;
    const struct reading reading = {readers, card_detail, snapshot};
    const char *first_problem = NULL;
    bool any_read = false;
    ARRAY_EACH(reader, part_table) {
        if (!(parts & reader->part) || (reader->needs_heap && !snapshot->heap))
            continue;
        struct error *error = reader->read(&reading);
        any_read |= !error;
        if (error && !first_problem)
            first_problem = arena_printf(snapshot->arena, "%s: %s", reader->if_missing, error->message);
        TRY(notes_absorb(&snapshot->notes, reader->if_missing, error));
    }
    if (first_problem && (!any_read || ((parts & PART_OBJECTS) && !snapshot->heap)))
        return error_new(ERROR_FAILED, "%s", first_problem);
    return arena_status(snapshot->arena);
}

struct error *parts_open_objects(const struct part_readers *readers, struct snapshot *snapshot,
                                 struct object_space *space)
{
    return readers->collector->open_objects(readers->heap.state, snapshot, space);
}
