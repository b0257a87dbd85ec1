#include "inspect/objects/walk.h"

#include "inspect/objects/class_cache.h"
#include "inspect/target/target.h"
#include "symbols/base/parallel.h"
#include "symbols/base/text.h"

#include <string.h>

enum {
    /* Each step waits for a header and then for its class, so several spans are walked in turns. */
    LANES = 4,
    HEADER_BYTES = 16,
    LONGEST_HEADER_BYTES = 24, /* an array's, with a wide class pointer */
    BYTES_PER_MARK_WORD = 64 * 8,
    MARKED_PREFETCH_BYTES = 1024,
    OBJECTS_TO_RECOVER = 4, /* in a row that make sense, after damage */
    MOST_UNFINISHED_ALLOCATIONS = 4,
    PROGRESS_BYTES = 8 << 20,
    COMPACT_HEADER_UNUSED_BITS = 0x780,
};

struct walk {
    const struct objects *objects;
    const struct walk_request *request;
    struct progress *progress;
    atomic_size_t next_span;
    _Atomic uint64_t damaged_places, skipped_bytes, first_damage;
    atomic_bool out_of_memory;
};

struct lane {
    const struct image_span *span; /* NULL once there are no more */
    uint64_t at;
    const struct heap_gap *gap; /* the next one, or NULL */
    uint64_t reported;          /* up to where progress has been told */
};

struct walker {
    struct walk *walk;
    const struct objects *objects;
    struct class_cache *cache;
    bool cancelled;
};

static const struct heap_gap *first_gap_from(const struct objects *objects, uint64_t address)
{
    size_t low = 0, high = objects->gap_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (objects->gaps[middle].start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < objects->gap_count ? &objects->gaps[low] : NULL;
}

static uint64_t lane_limit(const struct lane *lane)
{
    return lane->gap ? min_u64(lane->gap->start, lane->span->end) : lane->span->end;
}

static void visit(const struct walker *walker, const struct object *object)
{
    cached_class_count(class_cache_load(walker->cache, object), object->size);
    if (walker->walk->request->starts)
        bitmap_set(walker->walk->request->starts, object_bit(object));
}

static void note_damage(struct walk *walk, uint64_t start, uint64_t end)
{
    walk->damaged_places++;
    walk->skipped_bytes += end - start;
    uint64_t first = walk->first_damage;
    while (start < first && !atomic_compare_exchange_weak(&walk->first_damage, &first, start))
        continue;
}

/*
 * The room taken by what starts at `address`, or 0 if that makes no sense. The object's class is NULL for
 * something to step over: a free chunk, or an object whose copy lies elsewhere.
 */
static uint64_t block_at(const struct objects *objects, const struct image_span *span, uint64_t address,
                         uint64_t limit, struct object *object)
{
    const struct object_space *space = &objects->space;
    uint64_t room = limit - address, size = 0;
    if (space->free_chunk_bytes && range_holds(space->free_list_range, address) && room >= HEADER_BYTES)
        size = space->free_chunk_bytes(space->context, span_bytes(span, address));
    if (size) {
        object->class = NULL;
        return size <= room && size % 8 == 0 ? size : 0;
    }
    uint64_t copy = forwarding_address(objects, span_bytes(span, address));
    if (copy && copy != address && object_at(objects, copy, object))
        object->class = NULL;
    else if (!object_in_span(objects, span, address, object))
        return 0;
    return object->size <= room ? min_u64(object_footprint(objects, object), room) : 0;
}

static bool objects_resume_at(const struct objects *objects, const struct image_span *span, uint64_t address,
                              uint64_t limit)
{
    for (unsigned i = 0; i < OBJECTS_TO_RECOVER && address < limit; i++) {
        struct object object;
        uint64_t size = block_at(objects, span, address, limit, &object);
        if (!size)
            return false;
        address += size;
    }
    return true;
}

static void skip_damage(const struct walker *walker, struct lane *lane, uint64_t limit)
{
    uint64_t start = lane->at;
    if (lane->gap && lane->gap->start == limit && start >= lane->gap->unsettled_from) {
        lane->at = limit;
        return;
    }
    do
        lane->at = min_u64(lane->at + lane->span->alignment, limit);
    while (!objects_resume_at(walker->objects, lane->span, lane->at, limit));
    note_damage(walker->walk, start, lane->at);
}

/* Whether every header starts an object, and the next one follows at its size. */
static bool is_plain(const struct objects *objects, const struct image_span *span)
{
    return !objects->space.headers_may_forward && !range_holds(objects->space.free_list_range, span->start) &&
           span->alignment == objects->format.alignment;
}

/* Gives the room that the object at `offset` takes, or 0 after noting damage. */
static uint64_t visit_marked_slowly(const struct walker *walker, const struct image_span *span,
                                    uint64_t offset)
{
    struct object object;
    uint64_t address = span->start + offset;
    uint64_t size = block_at(walker->objects, span, address, span->end, &object);
    if (!size)
        note_damage(walker->walk, address, address + 8);
    else if (object.class)
        visit(walker, &object);
    return size;
}

/*
 * Counts the marked objects of one word of the bitmap until one is unusual, and gives the marks that are
 * left. A whole header must be readable at each. Offsets are from `bytes`, which the word's first bit stands
 * for.
 */
static ALWAYS_INLINE uint64_t count_marked(struct class_cache *cache, const struct object_format *format,
                                           const uint8_t *bytes, uint64_t marks, int64_t room,
                                           int64_t *covered)
{
    for (; marks; marks &= marks - 1) {
        int64_t offset = 8 * (int64_t)(unsigned)__builtin_ctzll(marks);
        uint64_t key = header_class_key(format, bytes + offset);
        struct cached_class *entry = class_cache_entry(cache, key);
        uint64_t size = cached_object_bytes(entry, load_u32(bytes + offset + format->array_length_offset),
                                            -(uint64_t)format->alignment);
        if (__builtin_expect(entry->key != key || offset < *covered || offset + (int64_t)size > room, 0))
            break;
        cached_class_count(entry, size);
        *covered = offset + (int64_t)size;
    }
    return marks;
}

/* The bitmap gives each start, so no step waits for the one before it. Gives where the last object ends. */
static ALWAYS_INLINE uint64_t visit_marked(const struct walker *walker, const struct image_span *span,
                                           uint64_t first_word, const struct object_format *format)
{
    const uint64_t length = span->end - span->start, marked_length = span->parsable_from - span->start;
    const bool is_quick = is_plain(walker->objects, span) && !walker->walk->request->starts;
    uint64_t covered = 0;
    for (uint64_t at = first_word * BYTES_PER_MARK_WORD; at < marked_length; at += BYTES_PER_MARK_WORD) {
        uint64_t marks = span->jvm_marks[at / BYTES_PER_MARK_WORD];
        if (marks && is_quick && at + BYTES_PER_MARK_WORD + LONGEST_HEADER_BYTES <= marked_length) {
#pragma GCC unroll 8
            for (unsigned line = 0; line < BYTES_PER_MARK_WORD; line += 64)
                __builtin_prefetch(span->bytes + at + MARKED_PREFETCH_BYTES + line);
            int64_t covered_here = (int64_t)(covered - at);
            marks = count_marked(walker->cache, format, span->bytes + at, marks,
                                 (int64_t)min_u64(length - at, LARGEST_CACHED_BYTES), &covered_here);
            covered = at + (uint64_t)covered_here;
        }
        for (; marks; marks &= marks - 1) {
            uint64_t offset = at + 8 * (uint64_t)__builtin_ctzll(marks);
            if (offset >= covered && offset < marked_length)
                covered = offset + visit_marked_slowly(walker, span, offset);
        }
    }
    return covered;
}

/* The last word with any of the first `bits` marks, or 0. */
static uint64_t last_marked_word(const uint64_t *marks, uint64_t bits)
{
    uint64_t word = (bits - 1) / 64;
    uint64_t found = marks[word] & UINT64_MAX >> (63 - (bits - 1) % 64);
    while (!found && word)
        found = marks[--word];
    return word;
}

/* Visits the objects that the JVM found alive below `parsable_from`; gives where the plain walk starts. */
__attribute__((noinline)) static uint64_t walk_marked(const struct walker *walker,
                                                      const struct image_span *span)
{
    if (!span->jvm_marks)
        return span->start;
    const struct walk_request *request = walker->walk->request;
    uint64_t bits = (span->parsable_from - span->start) / 8, first_word = 0;
    /* For an index the JVM's bitmap is the answer already. Only the last object's size is still needed. */
    if (bits && request->starts && !request->by_class && is_plain(walker->objects, span)) {
        first_word = last_marked_word(span->jvm_marks, bits);
        memcpy(request->starts->words + span->first_bit / 64, span->jvm_marks, first_word * sizeof(uint64_t));
    }
    struct object_format format = walker->objects->format;
    uint64_t covered = format.header == HEADER_NARROW_CLASS && format.array_length_offset == 12
                           ? visit_marked(walker, span, first_word, &format)
                           : visit_marked(walker, span, first_word, &walker->objects->format);
    return max_u64(span->parsable_from, span->start + covered);
}

static bool span_is_wanted(const struct walk *walk, const struct image_span *span)
{
    return !walk->request->regions || walk->request->regions[span->position];
}

static void take_span(const struct walker *walker, struct lane *lane)
{
    const struct image *image = &walker->objects->image;
    lane->span = NULL;
    for (size_t i; !walker->cancelled && (i = walker->walk->next_span++) < image->span_count;) {
        const struct image_span *span = &image->spans[i];
        if (span_is_wanted(walker->walk, span)) {
            uint64_t at = walk_marked(walker, span);
            *lane = (struct lane){span, at, first_gap_from(walker->objects, at), span->start};
            return;
        }
    }
}

/* Takes one step of any kind: an object, damage, a gap, or on to the next span. */
static void step_slowly(struct walker *walker, struct lane *lane)
{
    uint64_t limit = lane_limit(lane);
    if (lane->at - lane->reported >= PROGRESS_BYTES || lane->at == lane->span->end) {
        walker->cancelled = !progress_advance(walker->walk->progress, lane->at - lane->reported);
        lane->reported = lane->at;
    }
    if (lane->at == lane->span->end || walker->cancelled) {
        take_span(walker, lane);
    } else if (lane->at == limit) {
        lane->at = min_u64(lane->gap->end, lane->span->end);
        lane->gap = first_gap_from(walker->objects, lane->at);
    } else {
        struct object object;
        uint64_t size = block_at(walker->objects, lane->span, lane->at, limit, &object);
        if (!size)
            skip_damage(walker, lane, limit);
        else if (object.class)
            visit(walker, &object);
        lane->at += size;
    }
}

/* A lane as the fast loop sees it. A whole header can be read wherever an object ends before `stop`. */
struct stride {
    const uint8_t *at, *stop;
    uintptr_t bit_origin; /* the place that bit 0 would stand for */
};

/* False if not even one fast step is possible. */
static bool stride_of(const struct walker *walker, const struct lane *lane, struct stride *stride)
{
    const struct image_span *span = lane->span;
    uint64_t limit = min_u64(lane_limit(lane), lane->reported + PROGRESS_BYTES);
    if (!is_plain(walker->objects, span) || lane->at + HEADER_BYTES > limit)
        return false;
    *stride = (struct stride){span_bytes(span, lane->at), span_bytes(span, limit - HEADER_BYTES),
                              (uintptr_t)span->bytes - span->first_bit * 8};
    return true;
}

/* Steps `count` lanes in turns until one of them meets anything unusual, and says which. */
static ALWAYS_INLINE unsigned stride_lanes(const struct walker *walker, struct stride *strides,
                                           unsigned count, enum header_form header, uint64_t *starts)
{
    struct object_format format = walker->objects->format;
    format.header = header;
    struct class_cache *cache = walker->cache;
    const uint64_t alignment_mask = -(uint64_t)format.alignment;
    const uint8_t *at[LANES];
    for (unsigned i = 0; i < count; i++)
        at[i] = strides[i].at;
    for (;;) {
#pragma GCC unroll 4
        for (unsigned i = 0; i < count; i++) {
            uint64_t key = header_class_key(&format, at[i]);
            struct cached_class *entry = class_cache_entry(cache, key);
            uint64_t size = cached_object_bytes(entry, load_u32(at[i] + (header == HEADER_COMPACT ? 8 : 12)),
                                                alignment_mask);
            if (header == HEADER_WIDE_CLASS && entry->element_bytes && strides[i].stop - at[i] >= 8)
                size =
                    cached_object_bytes(entry, load_u32(at[i] + format.array_length_offset), alignment_mask);
            if (__builtin_expect(entry->key != key || size > (uint64_t)(strides[i].stop - at[i]), 0)) {
#pragma GCC unroll 4
                for (unsigned j = 0; j < count; j++)
                    strides[j].at = at[j];
                return i;
            }
            cached_class_count(entry, size);
            if (starts) {
                uint64_t bit = ((uintptr_t)at[i] - strides[i].bit_origin) / 8;
                starts[bit / 64] |= (uint64_t)1 << (bit % 64);
            }
            at[i] += size;
            __builtin_prefetch(at[i] + 512);
        }
    }
}

/* The compiler makes a loop of its own for each combination. */
static ALWAYS_INLINE unsigned stride_with_header(const struct walker *walker, struct stride *strides,
                                                 unsigned count, enum header_form header)
{
    const struct bitmap *starts = walker->walk->request->starts;
    if (count < LANES)
        return stride_lanes(walker, strides, 1, header, starts ? starts->words : NULL);
    return starts && starts->words ? stride_lanes(walker, strides, LANES, header, starts->words)
                                   : stride_lanes(walker, strides, LANES, header, NULL);
}

/* Gives the lane that needs a slow step. With fewer than all lanes, only the first moves. */
static unsigned step_quickly(const struct walker *walker, struct lane *lanes, unsigned count)
{
    struct stride strides[LANES];
    for (unsigned i = 0; i < count; i++)
        if (!stride_of(walker, &lanes[i], &strides[i]))
            return i;
    enum header_form header = walker->objects->format.header;
    unsigned stopped =
        header == HEADER_NARROW_CLASS ? stride_with_header(walker, strides, count, HEADER_NARROW_CLASS)
        : header == HEADER_COMPACT    ? stride_with_header(walker, strides, count, HEADER_COMPACT)
                                      : stride_with_header(walker, strides, count, HEADER_WIDE_CLASS);
    for (unsigned i = 0; i < count; i++)
        lanes[i].at = lanes[i].span->start + (uint64_t)(strides[i].at - lanes[i].span->bytes);
    return stopped;
}

static void walk_spans(void *context, unsigned worker)
{
    (void)worker;
    struct walk *walk = context;
    AUTO(class_cache) *cache = class_cache_create(walk->objects, walk->request->by_class);
    if (!cache) {
        walk->out_of_memory = true;
        return;
    }
    struct walker walker = {walk, walk->objects, cache, false};
    struct lane lanes[LANES];
    unsigned count = 0;
    /* A few large spaces are better shared between the threads than between the lanes of one. */
    unsigned wanted = walk->objects->image.span_count > (size_t)2 * LANES ? LANES : 1;
    for (; count < wanted; count++) {
        take_span(&walker, &lanes[count]);
        if (!lanes[count].span)
            break;
    }
    while (count) {
        struct lane *lane = &lanes[step_quickly(&walker, lanes, count)];
        step_slowly(&walker, lane);
        if (!lane->span)
            *lane = lanes[--count];
    }
}

/*
 * A running JVM is often stopped just after a thread has claimed memory, for a buffer or one object, and
 * before it has written there. Should a live object lie in such a hole after all, a marking reports the
 * reference.
 */
static bool holes_are_unfinished_allocations(const struct walk *walk)
{
    const struct objects *objects = walk->objects;
    return objects->target && target_facts(objects->target)->is_live &&
           walk->damaged_places <= MOST_UNFINISHED_ALLOCATIONS &&
           walk->skipped_bytes <= max_u64(objects->image.bytes / 100, MIB);
}

struct error *objects_walk(const struct objects *objects, const struct walk_request *request,
                           const struct crew *crew)
{
    struct walk walk = {
        .objects = objects, .request = request, .progress = crew->progress, .first_damage = UNKNOWN};
    uint64_t bytes = 0;
    for (size_t i = 0; i < objects->image.span_count; i++)
        if (span_is_wanted(&walk, &objects->image.spans[i]))
            bytes += objects->image.spans[i].end - objects->image.spans[i].start;
    progress_begin(crew->progress, "walking the heap", bytes);
    parallel_run((unsigned)min_u64(crew->threads, bytes / MIB + 1), walk_spans, &walk);
    TRY(progress_end(crew->progress));
    if (walk.out_of_memory)
        return error_no_memory();
    if (walk.damaged_places && !holes_are_unfinished_allocations(&walk))
        notes_missing(crew->notes,
                      "%s of the heap held no valid objects and was skipped (%s, the first at %#llx)",
                      format_bytes(walk.skipped_bytes).text,
                      format_counted(walk.damaged_places, "place", "places").text,
                      (unsigned long long)walk.first_damage);
    return NULL;
}

struct error *objects_index(struct objects *objects, const struct crew *crew)
{
    if (objects->starts.words || objects->space.not_walkable)
        return NULL;
    TRY(bitmap_create(objects->image.bit_count, &objects->starts));
    struct error *error = objects_walk(objects, &(struct walk_request){.starts = &objects->starts}, crew);
    if (error)
        bitmap_free(&objects->starts);
    return error;
}

static bool lies_in_gap(const struct objects *objects, uint64_t address)
{
    const struct heap_gap *next = first_gap_from(objects, address + 1);
    size_t before = next ? (size_t)(next - objects->gaps) : objects->gap_count;
    return before && address < objects->gaps[before - 1].end;
}

bool object_starts_at(const struct objects *objects, uint64_t address)
{
    struct object object;
    if (!object_at(objects, address, &object))
        return false;
    if (objects->starts.words)
        return bitmap_test(&objects->starts, object_bit(&object));
    /* A reused page is not cleared, so a buffer's unused end still holds the objects of its last use. */
    if (lies_in_gap(objects, address))
        return false;
    /* Many words have top bits that spell some class, so a compact header must be plausible at the bottom
     * too. */
    return (address - object.span->start) % object.span->alignment == 0 &&
           (objects->format.header != HEADER_COMPACT ||
            !(load_u64(object.bytes) & COMPACT_HEADER_UNUSED_BITS));
}

bool object_containing(const struct objects *objects, const struct bitmap *set, uint64_t address,
                       struct object *object)
{
    const struct image_span *span = image_span_at(&objects->image, address);
    uint64_t bit =
        span && set->words ? bitmap_previous(set, span->first_bit, span_bit(span, address)) : UNKNOWN;
    return bit != UNKNOWN && object_in_span(objects, span, span_address(span, bit), object) &&
           address - object->address < object->size;
}
