#include "inspect/objects/image_loader.h"

#include "symbols/base/parallel.h"
#include "symbols/base/text.h"

#include <stdio.h>
#include <sys/mman.h>

enum {
    PAGE_BYTES = 4096,
    PIECE_BYTES = 4 << 20, /* what one thread copies at a time */
    GROWTH_BYTES = 16 << 20,
    WORKING_BYTES = 16 << 20,
    MAX_COPY_THREADS = 8, /* more only compete for the memory bus */
};

static const double COPY_MS_PER_GIB = 350;

struct error *image_loader_check_room(const struct image_loader *loader, uint64_t bytes)
{
    uint64_t needed = bytes + bytes / 20 + WORKING_BYTES;
    if (needed <= loader->limit.bytes)
        return NULL;
    return error_new(ERROR_FAILED,
                     "a copy of the heap needs %s of memory, more than the %s that %s; "
                     "write a core with `gcatlas capture -o FILE PID` and read that instead",
                     format_bytes(needed).text, format_bytes(loader->limit.bytes).text, loader->limit.source);
}

double image_copy_estimate_ms(uint64_t bytes)
{
    return (double)bytes / (double)GIB * COPY_MS_PER_GIB;
}

struct touching {
    uint8_t *bytes;
    uint64_t size;
    _Atomic uint64_t next;
};

static void touch_pages(void *context, unsigned worker)
{
    (void)worker;
    struct touching *job = context;
    for (uint64_t at; (at = atomic_fetch_add(&job->next, PIECE_BYTES)) < job->size;)
        for (uint64_t end = min_u64(at + PIECE_BYTES, job->size); at < end; at += PAGE_BYTES)
            job->bytes[at] = 1;
}

static unsigned copy_threads(const struct image_loader *loader, uint64_t bytes)
{
    return (unsigned)min_u64(min_u64(loader->threads, MAX_COPY_THREADS), bytes / PIECE_BYTES + 1);
}

struct error *image_loader_prepare(struct image_loader *loader, struct objects *objects, uint64_t used,
                                   uint64_t committed)
{
    TRY(image_loader_check_room(loader, used));
    if (loader->prepared.size)
        return NULL;
    /* The heap goes on filling until the pause. Only the likely growth is paid for. */
    size_t size = max_u64(used, committed) + GROWTH_BYTES;
    TRY(objects_map(objects, size, &loader->prepared.bytes));
    loader->prepared.size = size;
    (void)madvise(loader->prepared.bytes, size, MADV_HUGEPAGE);
    struct touching job = {.bytes = loader->prepared.bytes, .size = used + min_u64(used / 32, GROWTH_BYTES)};
    parallel_run(copy_threads(loader, job.size), touch_pages, &job);
    return NULL;
}

struct piece {
    struct image_span *span;
    uint64_t address, size;
    uint8_t *destination;
    uint64_t copied;
};

struct copying {
    struct target *target;
    VECTOR(struct piece) pieces;
    atomic_size_t next;
};

static void copy_piece(struct target *target, struct piece *piece)
{
    if (target_read_bulk(target, piece->address, piece->destination, piece->size)) {
        piece->copied = piece->size;
        return;
    }
    while (piece->copied < piece->size) {
        uint64_t size = min_u64(PAGE_BYTES, piece->size - piece->copied);
        if (!target_read_bulk(target, piece->address + piece->copied, piece->destination + piece->copied,
                              size))
            return;
        piece->copied += size;
    }
}

static void copy_pieces(void *context, unsigned worker)
{
    (void)worker;
    struct copying *job = context;
    for (size_t i; (i = job->next++) < job->pieces.count;)
        copy_piece(job->target, &job->pieces.items[i]);
}

static struct error *plan_pieces(struct copying *job, struct image_span *span, uint8_t *destination)
{
    span->bytes = destination;
    for (uint64_t at = span->start; at < span->end; at += PIECE_BYTES)
        TRY(vector_push(&job->pieces, (struct piece){span, at, min_u64(PIECE_BYTES, span->end - at),
                                                     destination + (at - span->start), 0}));
    return NULL;
}

/* Copies the spans that have no bytes yet, and ends each where its memory does. */
static struct error *copy_spans(const struct image_loader *loader, struct objects *objects,
                                struct image_span *spans, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += spans[i].bytes ? 0 : spans[i].end - spans[i].start;
    if (total == 0)
        return NULL;
    TRY(image_loader_check_room(loader, total));
    uint8_t *memory = loader->prepared.bytes;
    if (total > loader->prepared.size)
        TRY(objects_map(objects, total, &memory));

    struct copying job = {.target = objects->target};
    struct error *error = NULL;
    for (size_t i = 0; i < count && !error; i++)
        if (!spans[i].bytes) {
            error = plan_pieces(&job, &spans[i], memory);
            memory += spans[i].end - spans[i].start;
        }
    if (!error)
        parallel_run(copy_threads(loader, total), copy_pieces, &job);
    VECTOR_EACH(piece, &job.pieces)
        if (piece->copied < piece->size)
            piece->span->end = min_u64(piece->span->end, align_down(piece->address + piece->copied, 8));
    vector_free(&job.pieces);
    return error;
}

/* Points a span at the mapped file, unless it goes on in another part of the file and must be copied. */
static void map_span(struct target *target, struct image_span *span)
{
    uint64_t at = span->start, length = 0;
    const uint8_t *first = target_mapped(target, at, &length);
    for (const uint8_t *next = first; next && length && next == first + (at - span->start);) {
        at += min_u64(length, span->end - at);
        next = at < span->end ? target_mapped(target, at, &length) : NULL;
    }
    uint8_t probe;
    /* A span starts with an object, so zeros there were excluded from the core rather than never written. */
    if (first && at < span->end && target_read(target, at, &probe, 1))
        return;
    span->bytes = first;
    span->end = align_down(at, 8);
}

/* Gives a span the JVM's marks with one bit for each 8 bytes: the core's own bytes if they will do. */
static struct error *load_jvm_marks(struct objects *objects, struct image_span *span)
{
    const struct jvm_mark_bitmap *bitmap = &objects->space.bitmap;
    span->parsable_from = align_down(min_u64(span->parsable_from, span->end), 8);
    if (span->parsable_from <= span->start || !bitmap->bits || span->start < bitmap->covered_start)
        return NULL;
    uint64_t first = (span->start - bitmap->covered_start) >> bitmap->shift;
    uint64_t count = divide_up(span->parsable_from - span->start, (uint64_t)1 << bitmap->shift);
    uint64_t units = (span->parsable_from - span->start) / 8;
    bool same_scale = bitmap->shift == 3;
    uint64_t length = 0;
    const uint8_t *mapped = target_mapped(objects->target, bitmap->bits + first / 8, &length);
    if (mapped && same_scale && first % 8 == 0 && (uintptr_t)mapped % 8 == 0 && length / 8 * 64 >= units) {
        span->jvm_marks = (const void *)mapped;
        return NULL;
    }
    uint64_t *marks = ARENA_NEW(objects->arena, uint64_t, units / 64 + 1);
    AUTO_FREE uint64_t *raw = same_scale ? NULL : calloc(count / 64 + 1, sizeof *raw);
    if (!marks || (!same_scale && !raw))
        return error_no_memory();
    if (first % 8 || !target_read_bulk(objects->target, bitmap->bits + first / 8, same_scale ? marks : raw,
                                       divide_up(count, 8)))
        return NULL;
    const struct bitmap from = {raw, count}, to = {marks, units};
    for (uint64_t bit = 0; raw && (bit = bitmap_next(&from, bit, count)) < count; bit++)
        bitmap_set(&to, (bit << bitmap->shift) / 8);
    span->jvm_marks = marks;
    return NULL;
}

static struct error *plan_span(const struct objects *objects, const struct object_span *wanted,
                               struct image_span *span)
{
    if (wanted->range.end < wanted->range.start || wanted->range.end - wanted->range.start > MAX_HEAP_BYTES ||
        (wanted->range.start | wanted->range.end) % 8 || wanted->position >= objects->region_count)
        return error_new(ERROR_LAYOUT, "the part of the heap at %#llx has impossible bounds",
                         (unsigned long long)wanted->range.start);
    *span = (struct image_span){
        .start = wanted->range.start,
        .end = wanted->range.end,
        .position = wanted->position,
        .alignment = (uint32_t)max_u64(wanted->alignment, objects->format.alignment),
        .parsable_from = wanted->parsable_from,
    };
    if (!target_facts(objects->target)->is_live)
        map_span(objects->target, span);
    return NULL;
}

static struct error *note_missing(const struct objects *objects, uint64_t first_missing, bool any_left,
                                  struct notes *notes)
{
    if (objects->missing_bytes == 0)
        return NULL;
    struct error *cause = target_explain_fault(objects->target, first_missing);
    if (!any_left)
        return error_wrap(cause, "the Java heap cannot be read");
    char what[128];
    (void)snprintf(what, sizeof what, "the objects in %s of the heap are left out",
                   format_bytes(objects->missing_bytes).text);
    return notes_absorb(notes, what, cause);
}

struct error *image_load(const struct image_loader *loader, struct objects *objects, struct notes *notes)
{
    const struct object_space *space = &objects->space;
    AUTO_FREE struct image_span *spans = calloc(space->span_count + 1, sizeof *spans);
    if (!spans)
        return error_no_memory();
    for (size_t i = 0; i < space->span_count; i++)
        TRY(plan_span(objects, &space->spans[i], &spans[i]));
    TRY(copy_spans(loader, objects, spans, space->span_count));

    size_t kept = 0;
    uint64_t first_missing = 0;
    for (size_t i = 0; i < space->span_count; i++) {
        if (objects->missing_bytes == 0)
            first_missing = spans[i].end;
        objects->missing_bytes += space->spans[i].range.end - spans[i].end;
        TRY(load_jvm_marks(objects, &spans[i]));
        if (spans[i].end > spans[i].start)
            spans[kept++] = spans[i];
    }
    TRY(note_missing(objects, first_missing, kept > 0, notes));
    return image_init(&objects->image, spans, kept, objects->arena);
}
