#include "inspect/heap/card_table.h"

#include "inspect/heap/card_scan.h"
#include "inspect/heap/card_window.h"

#include <string.h>

enum {
    MIN_CARD_SHIFT = 7,
    MAX_CARD_SHIFT = 10,
    BARRIER_SET_SEARCH_BYTES = 4096,
    MAX_SLICES = 512,
};

struct card_layout {
    struct variable barrier_set;
    struct field heap_barrier_set, table, covered, range_start, range_words;
    struct field byte_map, biased_base;
    struct constant clean, dirty;
};

static const struct need card_needs[] = {
    WANT(struct card_layout, barrier_set, "BarrierSet::_barrier_set"),
    WANT(struct card_layout, heap_barrier_set, "CollectedHeap::_barrier_set"),
    WANT(struct card_layout, table, "CardTableBarrierSet::_card_table"),
    NEED(struct card_layout, covered, "CardTable::_whole_heap", "CardTableModRefBS::_whole_heap"),
    NEED(struct card_layout, range_start, "MemRegion::_start"),
    NEED(struct card_layout, range_words, "MemRegion::_word_size"),
    NEED(struct card_layout, byte_map, "CardTable::_byte_map", "CardTableModRefBS::_byte_map"),
    NEED(struct card_layout, biased_base, "CardTable::_byte_map_base", "CardTableModRefBS::byte_map_base"),
    NEED(struct card_layout, clean, "CardTable::clean_card", "CardTableModRefBS::clean_card"),
    NEED(struct card_layout, dirty, "CardTable::dirty_card", "CardTableModRefBS::dirty_card"),
};

/* The card size is whichever one takes the biased base to the table's first byte. */
static void read_geometry(struct reader *r, const struct card_layout *layout, struct card_table *table)
{
    uint64_t covered = table->object + layout->covered.offset;
    uint64_t start = read_field(r, covered, layout->range_start);
    uint64_t words = read_field(r, covered, layout->range_words);
    uint64_t biased_base = read_field(r, table->object, layout->biased_base);
    table->bytes = read_field(r, table->object, layout->byte_map);
    table->covered = (struct address_range){start, start + words * sizeof(uint64_t)};
    reader_require(r, words && words <= MAX_HEAP_BYTES / sizeof(uint64_t) && start < table->covered.end,
                   "it covers no plausible heap");
    table->shift = MIN_CARD_SHIFT;
    while (table->shift <= MAX_CARD_SHIFT && biased_base + (start >> table->shift) != table->bytes)
        table->shift++;
    reader_require(r, table->shift <= MAX_CARD_SHIFT, "its base does not lead to the heap's first card");
}

struct error *card_table_find(struct jvm *jvm, struct card_table *table)
{
    return card_table_find_at(jvm, (struct field){0}, table);
}

struct error *card_table_find_at(struct jvm *jvm, struct field member, struct card_table *table)
{
    struct card_layout layout = {0};
    TRY(LAYOUT_BIND(jvm->layout, card_needs, &layout));
    if (PRESENT(member))
        layout.table = member;
    struct reader r = reader_on(jvm->target);
    *table = (struct card_table){.clean = (uint8_t)layout.clean.value, .dirty = (uint8_t)layout.dirty.value};
    table->barrier_set = PRESENT(layout.heap_barrier_set) ? read_field(&r, jvm->heap, layout.heap_barrier_set)
                                                          : read_variable(&r, layout.barrier_set);
    table->object =
        PRESENT(layout.table) ? read_u64(&r, table->barrier_set + layout.table.offset) : table->barrier_set;
    read_geometry(&r, &layout, table);
    return reader_finish(&r, "the card table");
}

uint64_t card_table_find_second(struct jvm *jvm, const struct card_table *table)
{
    struct card_layout layout = {0};
    uint64_t vtable, pointer;
    if (!succeeded(LAYOUT_BIND(jvm->layout, card_needs, &layout)) ||
        !target_read(jvm->target, table->object, &vtable, sizeof vtable))
        return 0;
    for (uint64_t offset = 0; offset < BARRIER_SET_SEARCH_BYTES; offset += sizeof pointer) {
        if (!target_read(jvm->target, table->barrier_set + offset, &pointer, sizeof pointer))
            break;
        struct reader r = reader_on(jvm->target);
        struct card_table other = {.object = pointer};
        if (!pointer || pointer % sizeof pointer || read_u64(&r, pointer) != vtable)
            continue;
        read_geometry(&r, &layout, &other);
        if (!r.failed && other.bytes != table->bytes && other.shift == table->shift &&
            other.covered.start == table->covered.start && other.covered.end == table->covered.end)
            return other.bytes;
    }
    return 0;
}

struct cards *cards_create(struct snapshot *snapshot)
{
    size_t count = snapshot->heap->region_count;
    struct cards *cards = ARENA_NEW(snapshot->arena, struct cards, 1);
    struct region_cards *regions = ARENA_NEW(snapshot->arena, struct region_cards, max_u64(count, 1));
    if (!cards || !regions)
        return NULL;
    cards->regions = regions;
    cards->hot = cards->hot_limit = cards->remembered = UNKNOWN;
    for (size_t i = 0; i < count; i++)
        regions[i].hot = regions[i].remembered = UNKNOWN;
    return cards;
}

struct error *cards_without_table(struct snapshot *snapshot, const char *why, struct cards **cards)
{
    struct cards *result = cards_create(snapshot);
    if (!result)
        return error_no_memory();
    result->no_table = why;
    result->size = result->clean = result->dirty = result->young = result->other = UNKNOWN;
    for (size_t i = 0; i < snapshot->heap->region_count; i++)
        result->regions[i].clean = result->regions[i].dirty = result->regions[i].young = UNKNOWN;
    *cards = result;
    return NULL;
}

struct card_count {
    const struct card_table *table;
    const struct heap *heap;
    struct cards *cards;
    struct card_window *window, *second_window;
    struct card_window *faulted; /* NULL while all is well */
    struct address_range detail; /* card numbers */
    uint64_t slice_cards;        /* 0 without slices */
};

static enum card_state state_of(const struct card_table *table, uint8_t value)
{
    if (value == table->clean)
        return CARD_CLEAN;
    if (value == table->dirty || !table->has_young)
        return CARD_DIRTY;
    return value == table->young ? CARD_YOUNG : CARD_OTHER;
}

static void copy_detail(const struct card_count *count, uint64_t first, const uint8_t *values, size_t length)
{
    uint64_t end = min_u64(first + length, count->detail.end);
    for (uint64_t card = max_u64(first, count->detail.start); card < end; card++)
        count->cards->detail[card - count->detail.start] =
            (uint8_t)state_of(count->table, values[card - first]);
}

/* Cards that are clean in the first table but not in the second. */
static uint64_t count_second(const struct card_count *count, uint64_t first, const uint8_t *values,
                             const uint8_t *second, size_t length)
{
    uint8_t clean = count->table->clean;
    struct card_tally tally = {.values = {clean}};
    card_tally_add(&tally, second, length);
    uint64_t marked = 0;
    for (size_t i = 0; tally.counts[0] < length && i < length; i++) {
        if (values[i] != clean || second[i] == clean)
            continue;
        marked++;
        if (range_holds(count->detail, first + i))
            count->cards->detail[first + i - count->detail.start] = CARD_DIRTY;
    }
    return marked;
}

static const uint8_t *view(struct card_count *count, struct card_window *window, size_t position,
                           uint64_t first, size_t *length)
{
    const uint8_t *values = card_window_view(window, position, first, length);
    if (!values)
        count->faulted = window;
    return values;
}

/* Counts cards from `first` on, no further than the end of their slice, and says how many in `length`. */
static bool count_piece(struct card_count *count, size_t position, uint64_t first, size_t *length,
                        struct region_cards *row)
{
    const struct card_table *table = count->table;
    struct card_slice unsliced = {0}, *slice = &unsliced;
    if (count->slice_cards) {
        slice = &count->cards->slices[first / count->slice_cards];
        *length = min_u64(*length, count->slice_cards - first % count->slice_cards);
    }
    const uint8_t *values = view(count, count->window, position, first, length);
    const uint8_t *second =
        count->second_window ? view(count, count->second_window, position, first, length) : values;
    if (!values || !second) {
        slice->dirty = UNKNOWN;
        return false;
    }
    struct card_tally tally = {.values = {table->clean, table->dirty, table->young}};
    card_tally_add(&tally, values, *length);
    copy_detail(count, first, values, *length);
    uint64_t marked_in_second =
        count->second_window ? count_second(count, first, values, second, *length) : 0;
    uint64_t dirty = (table->has_young ? tally.counts[1] : *length - tally.counts[0]) + marked_in_second;
    row->clean += tally.counts[0] - marked_in_second;
    row->dirty += dirty;
    row->young += table->has_young ? tally.counts[2] : 0;
    slice->cards += *length;
    slice->dirty = add_known(slice->dirty, dirty);
    return true;
}

/* Gives the number of cards in none of the three states. */
static uint64_t count_region(struct card_count *count, size_t position, struct region_cards *row)
{
    struct address_range numbers = region_card_numbers(count->table, count->heap, position);
    bool readable = true;
    size_t length = 0;
    for (uint64_t first = numbers.start; first < numbers.end; first += length) {
        length = numbers.end - first;
        readable &= count_piece(count, position, first, &length, row);
    }
    if (!readable)
        return row->clean = row->dirty = row->young = UNKNOWN;
    return numbers.end - numbers.start - row->clean - row->dirty - row->young;
}

static struct error *prepare_detail(struct card_count *count, struct address_range range, struct arena *arena)
{
    const struct card_table *table = count->table;
    uint64_t start = max_u64(range.start, table->covered.start), end = min_u64(range.end, table->covered.end);
    if (start >= end)
        return NULL;
    struct address_range numbers = {card_number(table, start), card_number(table, end - 1) + 1};
    uint8_t *detail = ARENA_NEW(arena, uint8_t, numbers.end - numbers.start);
    if (!detail)
        return error_no_memory();
    memset(detail, CARD_UNKNOWN, numbers.end - numbers.start);
    count->detail = numbers;
    count->cards->detail = detail;
    count->cards->detail_range =
        (struct address_range){table->covered.start + (numbers.start << table->shift),
                               table->covered.start + (numbers.end << table->shift)};
    return NULL;
}

static struct error *prepare_slices(struct card_count *count, struct arena *arena)
{
    const struct card_table *table = count->table;
    struct cards *cards = count->cards;
    uint64_t total = card_number(table, table->covered.end - 1) + 1;
    count->slice_cards = 1;
    while (count->slice_cards * MAX_SLICES < total)
        count->slice_cards *= 2;
    cards->slices_start = table->covered.start;
    cards->slice_bytes = count->slice_cards << table->shift;
    cards->slice_count = divide_up(total, count->slice_cards);
    cards->slices = ARENA_NEW(arena, struct card_slice, cards->slice_count);
    return cards->slices ? NULL : error_no_memory();
}

struct error *card_table_read(struct target *target, const struct card_table *table,
                              struct address_range detail, struct snapshot *snapshot, struct cards **cards)
{
    const struct heap *heap = snapshot->heap;
    AUTO(card_window) *window = card_window_create(target, table, table->bytes, heap);
    AUTO(card_window) *second =
        table->second_bytes ? card_window_create(target, table, table->second_bytes, heap) : NULL;
    struct cards *result = cards_create(snapshot);
    if (!window || !result || (table->second_bytes && !second))
        return error_no_memory();
    struct card_count count = {
        .table = table, .heap = heap, .cards = result, .window = window, .second_window = second};
    TRY(prepare_detail(&count, detail, snapshot->arena));
    if (!heap->region_bytes)
        TRY(prepare_slices(&count, snapshot->arena));

    result->size = (uint64_t)1 << table->shift;
    for (size_t i = 0; i < heap->region_count; i++) {
        struct region_cards *row = &result->regions[i];
        result->other = add_known(result->other, count_region(&count, i, row));
        result->clean = add_known(result->clean, row->clean);
        result->dirty = add_known(result->dirty, row->dirty);
        result->young = add_known(result->young, row->young);
    }
    if (count.faulted)
        TRY(notes_absorb(&snapshot->notes, "part of the card table", card_window_fault(count.faulted)));
    *cards = result;
    return NULL;
}
