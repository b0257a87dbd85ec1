#include "inspect/graph/tracer.h"

#include "inspect/objects/class_cache.h"

#include <string.h>

enum {
    SLICE_LOG = 8, /* arrays longer than this are cut up, so that threads can share them */
    STACK_TASKS = 1 << 14,
    /* The most that one step of the hot loop pushes: the slices of an array, and the elements left over. */
    STEP_TASKS = (1 << SLICE_LOG) + 64,
    QUEUE_LENGTH = 32,
    STEPS_BETWEEN_CHECKS = 2048,
    PROGRESS_BYTES = 4 << 20,
};

#define ALWAYS_INLINE inline __attribute__((always_inline))

struct tracer {
    struct trace *trace;
    struct class_cache *cache;
    struct tally *by_span;
    uint64_t broken_references, unreported_bytes;
    size_t depth;
    uint64_t stack[STACK_TASKS + STEP_TASKS];
};

/* An object whose header and mark bit are on their way into the processor's cache. */
struct queued {
    const struct image_span *span; /* NULL for one that is put off: `offset` is then its bit */
    uint64_t offset;
};

struct tracer *tracer_create(struct trace *trace)
{
    AUTO_FREE struct tracer *tracer = malloc(sizeof *tracer);
    AUTO_FREE struct tally *by_span = calloc(trace->objects->image.span_count + 1, sizeof *by_span);
    AUTO(class_cache) *cache = class_cache_create(trace->objects, trace->marking->by_class);
    if (!tracer || !by_span || !cache)
        return NULL;
    tracer->trace = trace;
    tracer->cache = TAKE(cache);
    tracer->by_span = TAKE(by_span);
    tracer->broken_references = tracer->unreported_bytes = tracer->depth = 0;
    mark_pool_join(&trace->pool);
    return TAKE(tracer);
}

/* The oldest tasks are the likeliest to lead far. */
static void give_half(struct tracer *tracer)
{
    size_t half = tracer->depth / 2;
    mark_pool_give(&tracer->trace->pool, tracer->stack, half);
    tracer->depth -= half;
    memmove(tracer->stack, tracer->stack + half, tracer->depth * sizeof *tracer->stack);
}

void tracer_add(struct tracer *tracer, uint64_t address)
{
    const struct image *image = &tracer->trace->objects->image;
    if (address - image->start >= image->length) {
        tracer->broken_references++;
        return;
    }
    if (tracer->depth >= STACK_TASKS)
        give_half(tracer);
    tracer->stack[tracer->depth++] = address - image->start;
}

static bool is_collected(const struct trace *trace, const struct image_span *span)
{
    return !trace->options->collected || trace->options->collected[span->position];
}

void tracer_add_references(struct tracer *tracer, const struct object *object)
{
    const struct trace *trace = tracer->trace;
    struct reference_cursor cursor = references_of(trace->objects, object);
    for (struct reference reference; reference_next(&cursor, &reference);) {
        const struct image_span *span = image_span_at(&trace->objects->image, reference.target);
        if (span && is_collected(trace, span) &&
            mark_follows(trace->objects, trace->options, object, &reference))
            tracer_add(tracer, reference.target);
    }
}

static ALWAYS_INLINE bool claim(const struct bitmap *bitmap, uint64_t bit, bool alone)
{
    if (!alone)
        return bitmap_claim(bitmap, bit);
    bitmap_set(bitmap, bit);
    return true;
}

/* The first object of a class that the cache sees brings the class's loader with it. */
static struct cached_class *load_class(struct tracer *tracer, const struct object *object)
{
    const struct trace *trace = tracer->trace;
    struct cached_class *entry = class_cache_load(tracer->cache, object);
    if (entry->tally.objects)
        return entry;
    if (trace->has_nulled_field &&
        trace->has_nulled_field[class_index(&trace->objects->classes, object->class)])
        entry->shape = SHAPE_OTHER;
    if (object->class->holder)
        tracer_add(tracer, object->class->holder);
    return entry;
}

/* For any object that the hot loop does not understand. An array is left to it, once its class is cached. */
static struct cached_class *visit_slowly(struct tracer *tracer, struct queued item, uint64_t *size)
{
    const struct trace *trace = tracer->trace;
    struct object object;
    if (!object_in_span(trace->objects, item.span, item.span->start + item.offset, &object)) {
        tracer->broken_references++;
        return NULL;
    }
    if (!claim(&trace->marking->live, object_bit(&object), trace->alone))
        return NULL;
    struct cached_class *entry = load_class(tracer, &object);
    *size = object.size;
    if (entry->shape == SHAPE_OTHER) {
        struct reference_cursor cursor = references_of(trace->objects, &object);
        for (struct reference reference; reference_next(&cursor, &reference);)
            if (mark_follows(trace->objects, trace->options, &object, &reference))
                tracer_add(tracer, reference.target);
    }
    return entry;
}

/* What the hot loop keeps in registers. `narrow` and `plain` are constants in each of its copies. */
struct loop {
    struct tracer *tracer;
    const struct objects *objects;
    struct image image;
    struct object_format format;
    struct bitmap live, pending;
    uint64_t reach;
    uint64_t near_from;            /* the lowest address within reach of the object being scanned */
    const struct image_span *span; /* of the last task that was not put off */
    uint64_t *top;
    bool narrow; /* references are compressed */
    bool plain;  /* no colours, forwarding, rounding up, doubts or regions left out */
};

static ALWAYS_INLINE void push_slot(struct loop *loop, const uint8_t *slot)
{
    uint64_t raw = loop->narrow ? load_u32(slot) : load_u64(slot);
    uint64_t address =
        loop->narrow ? loop->format.reference_base + (raw << loop->format.reference_shift) : raw;
    if (!loop->plain) {
        address = raw ? objects_resolve(loop->objects, address) : 0;
        raw = address;
    }
    /* Written either way, and kept only if it is not null: that branch would often be mispredicted. */
    *loop->top = min_u64(address - loop->image.start, loop->image.length) |
                 (address - loop->near_from > 2 * loop->reach ? TASK_IS_FAR : 0);
    loop->top += raw != 0;
}

/* Last first, so that they come off the stack in the order in which they were probably allocated. */
static ALWAYS_INLINE void push_elements(struct loop *loop, const uint8_t *first, uint64_t count)
{
    while (count--)
        push_slot(loop, first + count * (loop->narrow ? 4 : 8));
}

static ALWAYS_INLINE void push_array(struct loop *loop, struct queued item, const struct cached_class *entry)
{
    uint64_t length = load_u32(item.span->bytes + item.offset + loop->format.array_length_offset);
    uint64_t offset = item.offset + entry->class->base_bytes;
    while (length >> SLICE_LOG) {
        uint64_t log = floor_log2(length);
        *loop->top++ = log << SLICE_SHIFT | (item.span->start + offset - loop->image.start);
        offset += (loop->narrow ? (uint64_t)4 : 8) << log;
        length -= (uint64_t)1 << log;
    }
    push_elements(loop, item.span->bytes + offset, length);
}

static ALWAYS_INLINE void push_slice(struct loop *loop, uint64_t task)
{
    uint64_t distance = task & (((uint64_t)1 << SLICE_SHIFT) - 1);
    for (uint64_t log = task >> SLICE_SHIFT; log-- > SLICE_LOG;)
        *loop->top++ = log << SLICE_SHIFT | (distance + ((loop->narrow ? (uint64_t)4 : 8) << log));
    uint64_t address = loop->image.start + distance;
    loop->near_from = address - loop->reach;
    push_elements(loop, span_bytes(image_span_at(&loop->image, address), address), 1 << SLICE_LOG);
}

/* False if the object is marked already, or not to be. */
static ALWAYS_INLINE bool is_wanted(const struct loop *loop, struct queued item, uint64_t bit)
{
    const struct trace *trace = loop->tracer->trace;
    if (bitmap_test(&loop->live, bit))
        return false;
    return loop->plain ||
           (is_collected(trace, item.span) &&
            (!trace->doubtful || !loop->objects->starts.words || bitmap_test(&loop->objects->starts, bit)));
}

/* Returns the bytes that it marked. */
static ALWAYS_INLINE uint64_t visit(struct loop *loop, struct queued item)
{
    struct tracer *tracer = loop->tracer;
    uint64_t bit = item.span->first_bit + item.offset / 8;
    if (!is_wanted(loop, item, bit))
        return 0;
    const uint8_t *bytes = item.span->bytes + item.offset;
    uint64_t room = item.span->end - item.span->start - item.offset, size = UNKNOWN;
    struct cached_class *entry = NULL;
    if (__builtin_expect(room >= 24, 1)) {
        uint64_t key = header_class_key(&loop->format, bytes);
        entry = class_cache_entry(tracer->cache, key);
        uint64_t length = load_u32(bytes + loop->format.array_length_offset);
        if (entry->key == key && entry->shape != SHAPE_OTHER)
            size = cached_object_bytes(entry, length, -(uint64_t)loop->format.alignment);
    }
    if (__builtin_expect(size > room, 0)) {
        uint64_t found_size = 0;
        tracer->depth = (size_t)(loop->top - tracer->stack);
        entry = visit_slowly(tracer, item, &found_size);
        loop->top = tracer->stack + tracer->depth;
        size = found_size;
        if (!entry)
            return 0;
    } else if (!claim(&loop->live, bit, tracer->trace->alone)) {
        return 0;
    }

    tally_add(&entry->tally, (struct tally){1, size});
    uint64_t footprint = loop->plain ? size : footprint_in_span(loop->objects, item.span, size);
    tally_add(&tracer->by_span[item.span - loop->image.spans], (struct tally){1, footprint});
    loop->near_from = item.span->start + item.offset - loop->reach;
    if (entry->shape == SHAPE_ELEMENTS)
        push_array(loop, item, entry);
    else if (entry->shape == SHAPE_SLOTS)
        for (uint64_t slots = entry->slots; slots; slots &= slots - 1)
            push_slot(loop, bytes + (uint64_t)__builtin_ctzll(slots) * (loop->narrow ? 4 : 8));
    return size;
}

/* Shares work and reports progress. Drops all work if the marking is to stop. */
static void check_in(struct tracer *tracer, uint64_t bytes)
{
    struct mark_pool *pool = &tracer->trace->pool;
    tracer->unreported_bytes += bytes;
    if (tracer->unreported_bytes >= PROGRESS_BYTES) {
        if (!progress_advance(tracer->trace->progress, tracer->unreported_bytes))
            pool->stopped = true;
        tracer->unreported_bytes = 0;
    }
    if (pool->stopped)
        tracer->depth = 0;
    if (tracer->depth >= STACK_TASKS || (pool->hungry && tracer->depth > 1))
        give_half(tracer);
}

/* Starts the fetches for the task on top of the stack. False if it stands for no object. */
static ALWAYS_INLINE bool pop(struct loop *loop, struct queued *item)
{
    uint64_t task = *--loop->top, address = loop->image.start + (task & ~TASK_IS_FAR);
    if (__builtin_expect(task >> SLICE_SHIFT, 0)) {
        push_slice(loop, task);
        return false;
    }
    bool is_far = task & TASK_IS_FAR;
    const struct image_span *span = loop->span;
    if (is_far || address < span->start || address >= span->end)
        span = image_span_at(&loop->image, address);
    if (__builtin_expect(!span || address % 8, 0)) {
        loop->tracer->broken_references++;
        return false;
    }
    uint64_t bit = span_bit(span, address);
    if (is_far) {
        __builtin_prefetch(&loop->pending.words[bit / 64], 1);
        *item = (struct queued){NULL, bit};
    } else {
        __builtin_prefetch(span_bytes(span, address) + 8);
        __builtin_prefetch(&loop->live.words[bit / 64]);
        *item = (struct queued){span, address - span->start};
        loop->span = span;
    }
    return true;
}

/*
 * Tasks pass from the stack through a short queue, and are prefetched as they enter it. The mark bit is
 * tested only as they leave, so that the wait for the bitmap is hidden too.
 */
static ALWAYS_INLINE void drain(struct tracer *tracer, bool narrow, bool plain)
{
    struct trace *trace = tracer->trace;
    const struct objects *objects = trace->objects;
    struct loop loop = {
        .tracer = tracer,
        .objects = objects,
        .image = objects->image,
        .format = objects->format,
        .live = trace->marking->live,
        .pending = trace->pool.pending,
        .reach = trace->reach,
        .span = objects->image.spans,
        .top = tracer->stack + tracer->depth,
        .narrow = narrow,
        .plain = plain,
    };
    struct queued queue[QUEUE_LENGTH] = {0};
    unsigned head = 0, tail = 0, steps = 0;
    uint64_t bytes = 0;
    bool put_off = false;
    while (loop.top > tracer->stack || head != tail) {
        if (__builtin_expect(++steps % STEPS_BETWEEN_CHECKS == 0 || loop.top >= tracer->stack + STACK_TASKS,
                             0)) {
            tracer->depth = (size_t)(loop.top - tracer->stack);
            check_in(tracer, bytes);
            loop.top = tracer->stack + tracer->depth;
            bytes = 0;
        }
        if (loop.top > tracer->stack)
            tail += pop(&loop, &queue[tail % QUEUE_LENGTH]);
        if (head == tail || (tail - head < QUEUE_LENGTH && loop.top > tracer->stack))
            continue;
        struct queued item = queue[head++ % QUEUE_LENGTH];
        if (item.span)
            bytes += visit(&loop, item);
        else
            put_off |= claim(&loop.pending, item.offset, trace->alone);
    }
    if (put_off && !trace->pool.has_pending)
        trace->pool.has_pending = true;
    tracer->depth = 0;
    check_in(tracer, bytes);
}

void tracer_drain(struct tracer *tracer)
{
    const struct trace *trace = tracer->trace;
    const struct objects *objects = trace->objects;
    /* Only heaps that cannot be walked have spans with an alignment of their own. */
    bool plain = !objects->indirect && !objects->space.min_object_bytes && !objects->space.not_walkable &&
                 !trace->doubtful && !trace->options->collected;
    bool narrow = objects->format.reference_bytes == 4;
    if (plain && narrow)
        drain(tracer, true, true);
    else if (plain)
        drain(tracer, false, true);
    else
        drain(tracer, narrow, false);
}

void tracer_finish(struct tracer *tracer)
{
    struct trace *trace = tracer->trace;
    do
        tracer_drain(tracer);
    while ((tracer->depth = mark_pool_take(&trace->pool, tracer->stack, STACK_TASKS / 2)));

    const struct image *image = &trace->objects->image;
    for (size_t i = 0; i < image->span_count; i++)
        if (tracer->by_span[i].objects)
            tally_add_shared(&trace->marking->by_region[image->spans[i].position], tracer->by_span[i]);
    if (!trace->doubtful)
        __atomic_fetch_add(&trace->marking->broken_references, tracer->broken_references, __ATOMIC_RELAXED);
    class_cache_destroy(tracer->cache);
    free(tracer->by_span);
    free(tracer);
}
