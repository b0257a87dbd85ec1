#include "inspect/graph/tracer.h"

#include "inspect/objects/class_cache.h"

enum {
    OUTGOING_BATCH = 256,
    MOST_SLOTS = 64, /* of an instance that the hot loop scans, and of one step through an array */
    OUTGOING_ROOM = OUTGOING_BATCH + MOST_SLOTS,
    PREFETCH_DISTANCE = 16,
    OBJECTS_WORTH_WAKING = 256,
    PROGRESS_BYTES = 4 << 20,
    ELEMENTS_BETWEEN_CHECKS = 1 << 16,
};

struct tracer {
    const struct trace *trace;
    struct class_cache *cache;
    struct tally *by_span;
    uint64_t broken_references, unreported_bytes, unchecked_elements;

    size_t outgoing_count, claimed_count;
    uint64_t outgoing[OUTGOING_ROOM];    /* addresses that the pool has yet to hear of */
    uint32_t claimed[OUTGOING_ROOM + 1]; /* sectors that have yet to be queued */
    /* Marked objects, in words from the window's start. Each enters once, so this never overflows. */
    uint32_t found[SECTOR_BITS + 1];
};

struct tracer *tracer_create(const struct trace *trace)
{
    AUTO_FREE struct tracer *tracer = calloc(1, sizeof *tracer);
    AUTO_FREE struct tally *by_span = calloc(trace->objects->image.span_count + 1, sizeof *by_span);
    AUTO(class_cache) *cache = class_cache_create(trace->objects, trace->marking->by_class);
    if (!tracer || !by_span || !cache)
        return NULL;
    tracer->trace = trace;
    tracer->cache = TAKE(cache);
    tracer->by_span = TAKE(by_span);
    mark_pool_join(trace->pool);
    return TAKE(tracer);
}

static void report_progress(struct tracer *tracer, uint64_t bytes)
{
    tracer->unreported_bytes += bytes;
    if (tracer->unreported_bytes < PROGRESS_BYTES)
        return;
    if (!progress_advance(tracer->trace->progress, tracer->unreported_bytes))
        tracer->trace->pool->stopped = true;
    tracer->unreported_bytes = 0;
}

/* In two passes, so that the waits for the bitmap overlap. */
static void send_outgoing(struct tracer *tracer)
{
    const struct image image = tracer->trace->objects->image;
    const bool *collected = tracer->trace->options->collected;
    struct mark_pool *pool = tracer->trace->pool;
    uint64_t *bits = tracer->outgoing;
    size_t count = 0;
    for (size_t i = 0, end = tracer->outgoing_count; i < end; i++) {
        uint64_t address = tracer->outgoing[i];
        const struct image_span *span = image_span_at(&image, address);
        if (!span || address % 8) {
            tracer->broken_references++;
        } else if (!collected || collected[span->position]) {
            uint64_t bit = bits[count++] = span_bit(span, address);
            __builtin_prefetch(&pool->referred.words[bit / 64], 1);
            /* So few are links of a chain, and will be wanted next. */
            if (end <= PREFETCH_DISTANCE) {
                __builtin_prefetch(&tracer->trace->marking->live.words[bit / 64], 1);
                __builtin_prefetch(span_bytes(span, address) + 8);
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        if (mark_pool_refer(pool, bits[i]))
            tracer->claimed[tracer->claimed_count++] = (uint32_t)(bits[i] / SECTOR_BITS);
    tracer->outgoing_count = 0;
}

static void queue_claimed(struct tracer *tracer, bool is_much)
{
    mark_pool_give(tracer->trace->pool, tracer->claimed, tracer->claimed_count, is_much);
    tracer->claimed_count = 0;
}

static void send_batch(struct tracer *tracer)
{
    send_outgoing(tracer);
    queue_claimed(tracer, true);
}

void tracer_add(struct tracer *tracer, uint64_t address)
{
    tracer->outgoing[tracer->outgoing_count++] = address;
    if (tracer->outgoing_count >= OUTGOING_BATCH)
        send_batch(tracer);
}

void tracer_add_references(struct tracer *tracer, const struct object *object)
{
    const struct trace *trace = tracer->trace;
    struct reference_cursor cursor = references_of(trace->objects, object);
    for (struct reference reference; reference_next(&cursor, &reference);)
        if (mark_follows(trace->objects, trace->options, object, &reference))
            tracer_add(tracer, reference.target);
}

/* The first object of a class that the cache sees brings the class's loader with it. */
static struct cached_class *load_class(struct tracer *tracer, const struct object *object)
{
    const struct trace *trace = tracer->trace;
    struct cached_class *entry = class_cache_load(tracer->cache, object);
    if (entry->objects)
        return entry;
    if (trace->has_nulled_field &&
        trace->has_nulled_field[class_index(&trace->objects->classes, object->class)])
        entry->shape = SHAPE_OTHER;
    if (object->class->holder)
        tracer_add(tracer, object->class->holder);
    return entry;
}

/* For any object that the hot loop does not understand. Slots and elements are left to it. NULL if damaged.
 */
static struct cached_class *visit_slowly(struct tracer *tracer, const struct image_span *span,
                                         uint64_t address, uint64_t *size)
{
    struct object object;
    if (!object_in_span(tracer->trace->objects, span, address, &object))
        return NULL;
    struct cached_class *entry = load_class(tracer, &object);
    if (entry->shape == SHAPE_OTHER)
        tracer_add_references(tracer, &object);
    *size = object.size;
    return entry;
}

/* The part of one span that lies in one sector. */
struct window {
    const struct image_span *span;
    uint64_t first_bit;
    size_t found; /* how many objects the tracer's list starts with */
};

/* What the hot loop keeps in registers. `narrow`, `plain` and the header are constants in each of its copies.
 */
struct loop {
    struct tracer *tracer;
    struct class_cache *cache;
    struct object_format format;
    uint64_t start, words; /* of the window */
    uint64_t *marks;       /* likewise */
    uint32_t *found_end;
    uint64_t *outgoing_end;
    bool narrow; /* references are compressed */
    bool plain;  /* no colours, forwarding, rounding up or doubts */
};

static ALWAYS_INLINE void follow_slot(struct loop *loop, const uint8_t *slot)
{
    uint64_t raw = loop->narrow ? load_u32(slot) : load_u64(slot);
    uint64_t address =
        loop->narrow ? loop->format.reference_base + (raw << loop->format.reference_shift) : raw;
    if (!loop->plain)
        raw = address = raw ? objects_resolve(loop->tracer->trace->objects, address) : 0;
    /* Rotated, so that a misaligned address falls outside. */
    uint64_t distance = address - loop->start, word = distance >> 3 | distance << 61;
    /* Both lists are written either way and grow by a condition: a branch would often be mispredicted. */
    if (word < loop->words) {
        uint64_t marks = loop->marks[word / 64], with_this = marks | (uint64_t)1 << (word % 64);
        loop->marks[word / 64] = with_this;
        *loop->found_end = (uint32_t)word;
        loop->found_end += with_this != marks;
    } else {
        *loop->outgoing_end = address;
        loop->outgoing_end += raw != 0;
    }
}

/* Leaves room for MOST_SLOTS more outgoing references. */
static ALWAYS_INLINE void make_room(struct loop *loop)
{
    struct tracer *tracer = loop->tracer;
    if (__builtin_expect(loop->outgoing_end < tracer->outgoing + OUTGOING_BATCH, 1))
        return;
    tracer->outgoing_count = (size_t)(loop->outgoing_end - tracer->outgoing);
    send_batch(tracer);
    loop->outgoing_end = tracer->outgoing;
}

/* One array can take seconds, so a marking must be able to stop inside it. */
static ALWAYS_INLINE bool may_go_on(struct tracer *tracer, uint64_t elements)
{
    tracer->unchecked_elements += elements;
    if (__builtin_expect(tracer->unchecked_elements < ELEMENTS_BETWEEN_CHECKS, 1))
        return true;
    if (!progress_advance(tracer->trace->progress, 0)) {
        tracer->trace->pool->stopped = true;
        return false;
    }
    tracer->unchecked_elements = 0;
    return true;
}

static ALWAYS_INLINE void follow_elements(struct loop *loop, const uint8_t *slot, uint64_t count)
{
    for (uint64_t step; (step = min_u64(count, MOST_SLOTS)) && may_go_on(loop->tracer, step);) {
        for (count -= step; step; step--, slot += loop->narrow ? 4 : 8)
            follow_slot(loop, slot);
        make_room(loop);
    }
}

/* NULL unless the cache says all about the object at `bytes`. */
static ALWAYS_INLINE struct cached_class *find_cached(const struct loop *loop, const uint8_t *bytes,
                                                      uint64_t room, uint64_t *size)
{
    if (room < LONGEST_HEADER_BYTES)
        return NULL;
    uint64_t key = header_class_key(&loop->format, bytes);
    struct cached_class *entry = class_cache_entry(loop->cache, key);
    *size = cached_object_bytes(entry, load_u32(bytes + loop->format.array_length_offset),
                                -(uint64_t)loop->format.alignment);
    bool fits = *size <= room && *size <= LARGEST_CACHED_BYTES;
    return entry->key == key && entry->shape != SHAPE_OTHER && fits ? entry : NULL;
}

/* Follows the references of the object at `bytes`, and gives its size, or 0 if there is no object. */
static ALWAYS_INLINE uint64_t visit(struct loop *loop, const struct image_span *span, const uint8_t *bytes,
                                    uint64_t room)
{
    struct tracer *tracer = loop->tracer;
    uint64_t size = 0;
    struct cached_class *entry = find_cached(loop, bytes, room, &size);
    if (__builtin_expect(!entry, 0)) {
        uint64_t found_size = 0;
        tracer->outgoing_count = (size_t)(loop->outgoing_end - tracer->outgoing);
        entry = visit_slowly(tracer, span, span->end - room, &found_size);
        loop->outgoing_end = tracer->outgoing + tracer->outgoing_count;
        size = found_size;
        if (!entry)
            return 0;
    }
    cached_class_count(entry, size);
    if (entry->shape == SHAPE_SLOTS) {
        for (uint64_t slots = entry->slots; slots; slots &= slots - 1)
            follow_slot(loop, bytes + (uint64_t)__builtin_ctzll(slots) * (loop->narrow ? 4 : 8));
        make_room(loop);
    } else if (entry->shape == SHAPE_ELEMENTS) {
        follow_elements(loop, bytes + entry->class->base_bytes,
                        load_u32(bytes + loop->format.array_length_offset));
    }
    return size;
}

/* Takes back the marks of the first `count` in the list, where no objects were. */
static void unmark(struct tracer *tracer, const struct window *window, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bitmap_clear(&tracer->trace->marking->live, window->first_bit + tracer->found[i]);
        bitmap_clear(&tracer->trace->pool->referred, window->first_bit + tracer->found[i]);
    }
    tracer->broken_references += count;
}

/* Breadth first: the objects of one level do not wait for each other, and tend to be of one class. */
static ALWAYS_INLINE struct tally scan(struct tracer *tracer, const struct window *window,
                                       enum header_form header, bool narrow, bool plain)
{
    const struct trace *trace = tracer->trace;
    const struct objects *objects = trace->objects;
    const struct image_span *span = window->span;
    const uint64_t start = span_address(span, window->first_bit), room = span->end - start;
    const uint8_t *bytes = span_bytes(span, start);
    const bool checks_starts = !plain && trace->doubtful && objects->starts.words;
    struct loop loop = {
        .tracer = tracer,
        .cache = tracer->cache,
        .format = format_with_header(objects->format, header),
        .start = start,
        .words = min_u64(room / 8, SECTOR_BITS - window->first_bit % SECTOR_BITS),
        .marks = trace->marking->live.words + window->first_bit / 64,
        .found_end = tracer->found + window->found,
        .outgoing_end = tracer->outgoing + tracer->outgoing_count,
        .narrow = narrow,
        .plain = plain,
    };
    uint64_t marked_bytes = 0;
    size_t refused = 0;
    for (const uint32_t *next = tracer->found; next < loop.found_end; next++) {
        if (loop.found_end - next > PREFETCH_DISTANCE)
            __builtin_prefetch(bytes + 8 * (uint64_t)next[PREFETCH_DISTANCE] + 8);
        uint64_t word = *next, size = 0;
        if (!checks_starts || bitmap_test(&objects->starts, window->first_bit + word))
            size = visit(&loop, span, bytes + 8 * word, room - 8 * word);
        if (__builtin_expect(size, 1))
            marked_bytes += plain ? size : footprint_in_span(objects, span, size);
        else
            tracer->found[refused++] = (uint32_t)word;
    }
    tracer->outgoing_count = (size_t)(loop.outgoing_end - tracer->outgoing);
    unmark(tracer, window, refused);
    return (struct tally){(uint64_t)(loop.found_end - tracer->found) - refused, marked_bytes};
}

__attribute__((noinline)) static struct tally scan_window(struct tracer *tracer, const struct window *window)
{
    const struct objects *objects = tracer->trace->objects;
    /* Only heaps that cannot be walked have spans with an alignment of their own. */
    bool plain = !objects->indirect && !objects->space.min_object_bytes && !objects->space.not_walkable &&
                 !tracer->trace->doubtful;
    bool narrow = objects->format.reference_bytes == 4;
    enum header_form header = objects->format.header;
    if (plain && narrow && header == HEADER_NARROW_CLASS)
        return scan(tracer, window, HEADER_NARROW_CLASS, true, true);
    if (plain)
        return narrow ? scan(tracer, window, header, true, true) : scan(tracer, window, header, false, true);
    return scan(tracer, window, header, narrow, false);
}

/* Marks and lists what other sectors have referred to in one block. */
static void take_block(struct tracer *tracer, struct window *window, uint64_t first_bit)
{
    const uint64_t *referred = tracer->trace->pool->referred.words + first_bit / 64;
    uint64_t *marks = tracer->trace->marking->live.words + first_bit / 64;
    uint32_t *found = tracer->found + window->found, word = (uint32_t)(first_bit - window->first_bit);
    for (unsigned i = 0; i < BLOCK_BITS / 64; i++, word += 64) {
        uint64_t fresh = __atomic_load_n(&referred[i], __ATOMIC_SEQ_CST) & ~marks[i];
        marks[i] |= fresh;
        for (; fresh; fresh &= fresh - 1)
            *found++ = word + (uint32_t)__builtin_ctzll(fresh);
    }
    window->found = (size_t)(found - tracer->found);
}

/* Gives the number of objects that it marked. */
static uint64_t mark_sector(struct tracer *tracer, uint32_t number)
{
    const struct image *image = &tracer->trace->objects->image;
    struct sector *sector = &tracer->trace->pool->sectors[number];
    const struct image_span *span = &image->spans[sector->first_span];
    uint64_t first_bit = (uint64_t)number * SECTOR_BITS, objects = 0;
    for (uint64_t blocks = atomic_exchange(&sector->new_blocks, 0); blocks; span++) {
        struct window window = {span, max_u64(first_bit, span->first_bit), 0};
        for (; blocks; blocks &= blocks - 1) {
            uint64_t block_bit = first_bit + BLOCK_BITS * (uint64_t)__builtin_ctzll(blocks);
            if (block_bit >= span[1].first_bit)
                break;
            take_block(tracer, &window, block_bit);
        }
        if (window.found == 0)
            continue;
        struct tally marked = scan_window(tracer, &window);
        tally_add(&tracer->by_span[span - image->spans], marked);
        report_progress(tracer, marked.bytes);
        objects += marked.objects;
    }
    send_outgoing(tracer);
    if (sector_release(sector))
        tracer->claimed[tracer->claimed_count++] = number;
    return objects;
}

static bool next_sector(struct tracer *tracer, bool is_much, uint32_t *number)
{
    struct mark_pool *pool = tracer->trace->pool;
    /* A chain leads to one sector at a time, which then need not pass through the queue. */
    if (tracer->claimed_count == 1 && pool->queued == 0 && !pool->stopped) {
        *number = tracer->claimed[--tracer->claimed_count];
        return true;
    }
    queue_claimed(tracer, is_much);
    return mark_pool_take(pool, number);
}

void tracer_finish(struct tracer *tracer)
{
    const struct trace *trace = tracer->trace;
    send_batch(tracer);
    uint32_t number = 0;
    for (bool is_much = true; next_sector(tracer, is_much, &number);)
        is_much = mark_sector(tracer, number) >= OBJECTS_WORTH_WAKING;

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
