#include "inspect/metaspace/census.h"

#include "symbols/base/limits.h"

/* A thread may be stopped between taking a block from a chunk and counting it. */
#define UNCOUNTED_BYTES (8 * KIB)

void census_release(struct census *census)
{
    vector_free(&census->loaders);
    vector_free(&census->chunks);
    vector_free(&census->nodes);
}

uint64_t read_words(struct reader *r, uint64_t base, struct field field)
{
    uint64_t words = read_field(r, base, field);
    return reader_require(r, words <= MAX_HEAP_BYTES / WORD_BYTES, "a size is absurd") ? words * WORD_BYTES
                                                                                       : 0;
}

void census_absorb(struct census *census, struct reader *r, struct error *error)
{
    if (!reader_require(r, succeeded(error), "out of memory"))
        census->out_of_memory = true;
}

void census_add_node(struct census *census, struct reader *r, struct metaspace_node node)
{
    uint64_t size = node.range.end - node.range.start;
    reader_require(r, node.range.start && node.range.start < node.range.end && size <= MAX_HEAP_BYTES,
                   "a node's bounds are not a range");
    if (reader_require(r, node.committed <= size && node.handed_out <= size,
                       "a node holds more than its size"))
        census_absorb(census, r, vector_push(&census->nodes, node));
}

void census_add_chunk(struct census *census, struct reader *r, struct metaspace_chunk chunk)
{
    reader_require(r, census->chunks.count < MAX_LIST_LENGTH, "there are too many chunks");
    reader_require(r, chunk.capacity > census->header_bytes && chunk.committed <= chunk.capacity,
                   "a chunk's committed part does not fit its size");
    if (reader_require(r,
                       chunk.used <= chunk.committed && census->header_bytes <= chunk.committed - chunk.used,
                       "a chunk uses more than it has committed"))
        census_absorb(census, r, vector_push(&census->chunks, chunk));
}

void census_expect(struct census *census, bool holds, const char *what)
{
    if (!holds && !census->imbalance)
        census->imbalance = what;
}

void census_sort_nodes(struct census *census)
{
    sort_items(census->nodes.items, census->nodes.count, sizeof *census->nodes.items, compare_leading_u64);
}

static int compare_address_with_node(const void *address, const void *item)
{
    const struct metaspace_node *node = item;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < node->range.start ? -1 : wanted >= node->range.end;
}

bool census_holds(const struct census *census, uint64_t address)
{
    return census->nodes.count && bsearch(&address, census->nodes.items, census->nodes.count,
                                          sizeof *census->nodes.items, compare_address_with_node);
}

static void add_free(struct free_chunks *sum, const struct metaspace_chunk *chunk)
{
    sum->chunks++;
    sum->capacity += chunk->capacity;
    sum->committed += chunk->committed;
}

static void tally_chunk(const struct census *census, const struct metaspace_chunk *chunk)
{
    struct space_usage *space = &census->metaspace->spaces[chunk->space];
    if (chunk->owner == CHUNK_FREE) {
        add_free(&space->free_list, chunk);
        add_free(&space->types[chunk->type].free_list, chunk);
        return;
    }
    uint64_t rest = chunk->committed - chunk->used - census->header_bytes;
    struct chunk_usage usage = {
        .chunks = 1,
        .capacity = chunk->capacity,
        .committed = chunk->committed,
        .used = chunk->used,
        .free = chunk->is_current ? rest : 0,
        .waste = chunk->is_current ? 0 : rest,
        .overhead = census->header_bytes,
    };
    chunk_usage_add(&space->in_use, &usage);
    chunk_usage_add(&space->types[chunk->type].in_use, &usage);
    chunk_usage_add(&census->metaspace->loaders[chunk->owner].spaces[chunk->space], &usage);
}

static void add_blocks(struct deallocated_blocks *sum, struct deallocated_blocks more)
{
    sum->blocks += more.blocks;
    sum->bytes += more.bytes;
}

static struct error *tally_loaders(struct census *census)
{
    struct metaspace *metaspace = census->metaspace;
    metaspace->loaders = ARENA_NEW(census->arena, struct metaspace_loader, census->loaders.count);
    TRY(arena_status(census->arena));
    VECTOR_EACH(entry, &census->loaders) {
        struct metaspace_loader *loader = &metaspace->loaders[metaspace->loader_count++];
        *loader = entry->loader;
        metaspace->classes = add_known(metaspace->classes, loader->classes);
        metaspace->shared_classes = add_known(metaspace->shared_classes, loader->shared_classes);
        for (unsigned space = 0; space < SPACE_COUNT; space++) {
            add_blocks(&loader->deallocated, entry->deallocated[space]);
            add_blocks(&metaspace->spaces[space].deallocated, entry->deallocated[space]);
        }
    }
    return NULL;
}

static void forget_free_list(struct space_usage *space)
{
    space->free_list = (struct free_chunks){UNKNOWN, UNKNOWN, UNKNOWN};
    for (size_t type = 0; type < space->type_count; type++)
        space->types[type].free_list = space->free_list;
}

/* Lays the sorted chunks over the sorted nodes. What they leave uncovered becomes a chunk without an owner.
 */
struct tiling {
    const struct metaspace_chunk *next, *end;
    struct metaspace_chunk *out; /* NULL while only counting */
    size_t count;
    uint64_t unowned[SPACE_COUNT];
};

static void lay(struct tiling *tiling, struct metaspace_chunk chunk)
{
    if (tiling->out)
        tiling->out[tiling->count] = chunk;
    tiling->count++;
}

static void lay_gap(struct tiling *tiling, const struct census *census, const struct metaspace_node *node,
                    struct address_range gap)
{
    uint64_t bytes = gap.end - gap.start;
    if (!bytes)
        return;
    lay(tiling,
        (struct metaspace_chunk){
            .start = gap.start, .capacity = bytes, .owner = CHUNK_UNOWNED, .space = (uint8_t)node->space});
    bool is_guard =
        node->space == SPACE_CLASS && gap.start == node->range.start && bytes <= census->guard_bytes;
    if (!is_guard)
        tiling->unowned[node->space] += bytes;
}

static bool tile_node(struct tiling *tiling, const struct census *census, struct metaspace_node *node)
{
    size_t first = tiling->count;
    uint64_t position = node->range.start, end = node->range.start + node->handed_out;
    for (; tiling->next != tiling->end && tiling->next->start < end; tiling->next++) {
        const struct metaspace_chunk *chunk = tiling->next;
        if (chunk->start < position || chunk->capacity > end - chunk->start || chunk->space != node->space)
            return false;
        lay_gap(tiling, census, node, (struct address_range){position, chunk->start});
        lay(tiling, *chunk);
        position = chunk->start + chunk->capacity;
    }
    lay_gap(tiling, census, node, (struct address_range){position, end});
    node->chunks = tiling->out ? tiling->out + first : NULL;
    node->chunk_count = tiling->count - first;
    return true;
}

static bool tile_nodes(struct tiling *tiling, struct census *census)
{
    tiling->next = census->chunks.items;
    tiling->end = census->chunks.count ? census->chunks.items + census->chunks.count : census->chunks.items;
    uint64_t previous_end = 0;
    VECTOR_EACH(node, &census->nodes) {
        if (node->range.start < previous_end || !tile_node(tiling, census, node))
            return false;
        previous_end = node->range.end;
    }
    return tiling->next == tiling->end;
}

static struct error *tile(struct census *census, uint64_t unowned[SPACE_COUNT])
{
    sort_items(census->chunks.items, census->chunks.count, sizeof *census->chunks.items, compare_leading_u64);
    struct tiling trial = {0};
    if (!tile_nodes(&trial, census))
        return error_new(ERROR_LAYOUT, "its chunks overlap or lie outside their nodes");
    struct tiling tiling = {.out = ARENA_NEW(census->arena, struct metaspace_chunk, trial.count)};
    TRY(arena_status(census->arena));
    tile_nodes(&tiling, census);

    struct metaspace *metaspace = census->metaspace;
    metaspace->chunks = tiling.out;
    metaspace->chunk_count = tiling.count;
    metaspace->nodes =
        arena_copy(census->arena, census->nodes.items, census->nodes.count, sizeof *census->nodes.items);
    metaspace->node_count = census->nodes.count;
    for (unsigned space = 0; space < SPACE_COUNT; space++)
        unowned[space] = tiling.unowned[space];
    return arena_status(census->arena);
}

/* A small difference is a moment's disorder in the JVM; a large one means that we misread it. */
static struct error *check_space(struct census *census, enum metadata_space index, uint64_t unowned)
{
    const struct space_usage *space = &census->metaspace->spaces[index];
    uint64_t found = space->in_use.used, counted = census->counted_used[index];
    uint64_t difference = found > counted ? found - counted : counted - found;
    if (difference > unowned + UNCOUNTED_BYTES)
        return error_new(ERROR_LAYOUT, "its %s chunks use %s, but the JVM counts %s",
                         metadata_space_name(index), format_bytes(found).text, format_bytes(counted).text);
    census_expect(census, !difference, "the chunks' used bytes differ from the JVM's count");

    uint64_t reserved = 0, committed = 0;
    VECTOR_EACH(node, &census->nodes) {
        reserved += node->space == index ? node->range.end - node->range.start : 0;
        committed += node->space == index ? node->committed : 0;
    }
    census_expect(census, reserved == space->reserved && committed == space->committed,
                  "the nodes' sizes differ from the JVM's totals");
    if (space->in_use.committed > committed)
        return error_new(ERROR_LAYOUT, "its %s chunks have more committed than their nodes",
                         metadata_space_name(index));
    return NULL;
}

static void note_disorder(const struct census *census, const uint64_t unowned[SPACE_COUNT],
                          struct snapshot *snapshot)
{
    uint64_t unexplained = 0;
    for (unsigned space = 0; space < SPACE_COUNT; space++)
        unexplained += census->free_list_unknown[space] ? 0 : unowned[space];
    if (census->loaders_missing || (!unexplained && !census->imbalance))
        return;
    snapshot->unsettled = true;
    if (unexplained)
        notes_missing(
            &snapshot->notes,
            "%s of metaspace chunks are in no figure below, because they have no owner: the JVM was "
            "caught loading or unloading classes",
            format_bytes(unexplained).text);
    else
        notes_missing(
            &snapshot->notes,
            "metaspace figures may be slightly off: the JVM was caught in the middle of an update (%s)",
            census->imbalance);
}

struct error *census_tally(struct census *census, struct snapshot *snapshot)
{
    uint64_t unowned[SPACE_COUNT] = {0};
    TRY(tile(census, unowned));
    TRY(tally_loaders(census));
    VECTOR_EACH(chunk, &census->chunks)
        tally_chunk(census, chunk);
    for (unsigned space = 0; space < SPACE_COUNT; space++) {
        TRY(check_space(census, space, unowned[space]));
        if (census->free_list_unknown[space])
            forget_free_list(&census->metaspace->spaces[space]);
    }
    note_disorder(census, unowned, snapshot);
    return metaspace_group_loaders(census->metaspace, census->arena);
}
