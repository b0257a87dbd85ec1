#include "inspect/objects/gaps.h"

static const struct need needs[] = {
    NEED(struct gap_layout, buffer, "Thread::_tlab"),
    NEED(struct gap_layout, start, "ThreadLocalAllocBuffer::_start"),
    NEED(struct gap_layout, top, "ThreadLocalAllocBuffer::_top"),
    NEED(struct gap_layout, end, "ThreadLocalAllocBuffer::_end"),
    NEED(struct gap_layout, prefetch_reserve, "ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch",
         "Abstract_VM_Version::_reserve_for_allocation_prefetch"),
    NEED(struct gap_layout, in_native, "_thread_in_native"),
    NEED(struct gap_layout, blocked, "_thread_blocked"),
    WANT(struct gap_layout, allocation_end, "ThreadLocalAllocBuffer::_allocation_end"),
    WANT(struct gap_layout, filler_reserve, "CollectedHeap::_lab_alignment_reserve"),
};

struct error *gap_layout_bind(struct jvm *jvm, struct gap_layout *layout)
{
    return LAYOUT_BIND(jvm->layout, needs, layout);
}

/* What a buffer keeps after its end, so that a filler always fits and prefetches stay inside it. */
static uint64_t read_reserve(struct reader *r, const struct gap_layout *layout,
                             const struct object_format *format)
{
    uint64_t filler = PRESENT(layout->filler_reserve)
                          ? (uint64_t)read_u32(r, layout->filler_reserve.address) * 8
                          : format->array_length_offset + sizeof(uint32_t);
    uint64_t prefetch = (uint64_t)read_u32(r, layout->prefetch_reserve.address) * 8;
    return align_up(max_u64(filler, prefetch), format->alignment);
}

/* False if the thread has no buffer, or is just changing it. */
static bool read_gap(struct reader *r, const struct gap_layout *layout, const struct java_thread *thread,
                     uint64_t reserve, struct heap_gap *gap)
{
    uint64_t buffer = thread->address + layout->buffer.offset;
    uint64_t start = read_field(r, buffer, layout->start), top = read_field(r, buffer, layout->top);
    uint64_t end = read_field(r, buffer, layout->end);
    if (PRESENT(layout->allocation_end)) {
        uint64_t true_end = read_field(r, buffer, layout->allocation_end);
        if (true_end - end < GIB)
            end = true_end;
    }
    bool resting = thread->state == layout->in_native.value || thread->state == layout->blocked.value;
    *gap = (struct heap_gap){top, end + reserve, resting ? top : start};
    return !r->failed && start && start <= top && top <= end && gap->end > top && (top | end) % 8 == 0;
}

static struct heap_gap without_colour(const struct object_space *space, struct heap_gap gap)
{
    uint64_t colour = space->uncolour ? gap.start - space->uncolour(space->context, gap.start) : 0;
    return (struct heap_gap){gap.start - colour, gap.end - colour, gap.unsettled_from - colour};
}

struct error *gaps_read(const struct gap_layout *layout, const struct java_thread_list *threads,
                        struct objects *objects)
{
    struct heap_gap *gaps = ARENA_NEW(objects->arena, struct heap_gap, threads->count + 1);
    if (!gaps)
        return error_no_memory();
    struct reader r = reader_on(objects->target);
    uint64_t reserve = read_reserve(&r, layout, &objects->format);
    size_t count = 0;
    VECTOR_EACH(thread, threads) {
        struct heap_gap gap;
        if (read_gap(&r, layout, thread, reserve, &gap))
            gaps[count++] = without_colour(&objects->space, gap);
    }
    sort_items(gaps, count, sizeof *gaps, compare_leading_u64);
    objects->gaps = gaps;
    objects->gap_count = count;
    return reader_finish(&r, "the threads' allocation buffers");
}
