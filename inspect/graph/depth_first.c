#include "inspect/graph/depth_first.h"

enum {
    FIRST_CAPACITY = 1 << 10,
    REFERENCES_AT_A_TIME = 256,
    OBJECTS_BETWEEN_REPORTS = 1 << 16,
};

/* An object with more references than are worth stacking at once. */
struct suspended {
    struct reference_cursor cursor;
    uint64_t number;
    uint64_t height; /* it goes on when the pending stack is back down to this */
};

struct search {
    struct dominators *tree;
    struct depth_first *order;
    struct progress *progress;
    uint64_t unseen_root;   /* stands in `node_by_rank` until a lasting root's object gets its number */
    uint64_t tier_start;    /* the first number of this tier */
    struct numbers pending; /* pairs: an object's place, and the number of the one that refers to it */
    uint64_t height;
    VECTOR(struct suspended) suspended;
    struct address_list finalizable;
};

static inline bool is_numbered(const struct search *search, uint64_t number)
{
    return number != 0 && number != search->unseen_root;
}

static inline bool is_final_referent(const struct object *from, const struct reference *reference)
{
    return reference->kind == REF_REFERENT && from->class->strength == STRENGTH_FINAL;
}

static inline bool is_followed(const struct dominators *tree, const struct object *from,
                               const struct reference *reference)
{
    return (reference->kind != REF_REFERENT && tree->rules->without.count == 0) ||
           mark_follows(tree->objects, tree->rules, from, reference);
}

/* Keeps a reference to a numbered object only if it can still change that object's dominator. */
static inline struct error *note_edge(struct search *search, uint64_t from, uint64_t to)
{
    struct depth_first *order = search->order;
    uint64_t semi = number_at(&order->semi, to);
    if (to < search->tier_start || semi == 0 || from == to)
        return NULL;
    if (from < to) {
        number_set(&order->semi, to, min_u64(semi, from));
        return NULL;
    }
    uint64_t edge = order->edge_items / 2;
    TRY(numbers_push(&order->edges, &order->edge_items, from));
    TRY(numbers_push(&order->edges, &order->edge_items, number_at(&order->first_edge, to)));
    number_set(&order->first_edge, to, edge);
    return NULL;
}

static inline struct error *push_pending(struct search *search, uint64_t address, uint64_t from)
{
    TRY(numbers_push(&search->pending, &search->height, (address - search->tree->objects->image.start) / 8));
    return numbers_push(&search->pending, &search->height, from);
}

static inline struct error *expand(struct search *search, struct reference_cursor *cursor, uint64_t from)
{
    const struct dominators *tree = search->tree;
    uint64_t height = search->height;
    for (struct reference reference; reference_next(cursor, &reference);) {
        uint64_t rank = live_rank(tree, reference.target);
        if (rank == UNKNOWN || !is_followed(tree, &cursor->object, &reference))
            continue;
        if (is_final_referent(&cursor->object, &reference)) {
            TRY(vector_push(&search->finalizable, reference.target));
            continue;
        }
        uint64_t to = number_at(&tree->node_by_rank, rank);
        if (is_numbered(search, to)) {
            TRY(note_edge(search, from, to));
            continue;
        }
        __builtin_prefetch(image_bytes(&tree->objects->image, reference.target, 1));
        TRY(push_pending(search, reference.target, from));
        if (search->height - height == (uint64_t)2 * REFERENCES_AT_A_TIME)
            return vector_push(&search->suspended, (struct suspended){*cursor, from, height});
    }
    return NULL;
}

/* Numbers the top pending object, unless that has happened meanwhile; `*number` then stays 0. */
static inline struct error *take_pending(struct search *search, struct object *object, uint64_t *number)
{
    struct dominators *tree = search->tree;
    uint64_t from = number_at(&search->pending, --search->height);
    uint64_t address = tree->objects->image.start + number_at(&search->pending, --search->height) * 8;
    uint64_t rank = live_rank(tree, address), known = number_at(&tree->node_by_rank, rank);
    if (is_numbered(search, known))
        return note_edge(search, from, known);
    if (!object_at(tree->objects, address, object)) {
        number_set(&tree->node_by_rank, rank, 0);
        return NULL;
    }
    *number = tree->count++;
    number_set(&tree->node_by_rank, rank, *number);
    number_set(&search->order->parent, *number, from);
    number_set(&search->order->semi, *number, known == search->unseen_root ? 0 : from);
    if (*number % OBJECTS_BETWEEN_REPORTS == 0 &&
        !progress_advance(search->progress, OBJECTS_BETWEEN_REPORTS))
        return progress_end(search->progress);
    return NULL;
}

static bool is_unvisited(const struct search *search, uint64_t address)
{
    uint64_t rank = live_rank(search->tree, address);
    return rank != UNKNOWN && !is_numbered(search, number_at(&search->tree->node_by_rank, rank));
}

static struct error *search_from(struct search *search, uint64_t address)
{
    if (!is_unvisited(search, address))
        return NULL;
    TRY(push_pending(search, address, 0));
    while (search->height || search->suspended.count) {
        struct reference_cursor cursor;
        uint64_t number = 0;
        if (search->suspended.count &&
            search->suspended.items[search->suspended.count - 1].height == search->height) {
            const struct suspended *resumed = &search->suspended.items[--search->suspended.count];
            cursor = resumed->cursor;
            number = resumed->number;
        } else {
            struct object object;
            TRY(take_pending(search, &object, &number));
            if (!number || object.class->kind == CLASS_PRIMITIVE_ARRAY)
                continue;
            cursor = references_of(search->tree->objects, &object);
        }
        TRY(expand(search, &cursor, number));
    }
    return NULL;
}

static struct error *search_lasting_roots(struct search *search)
{
    struct dominators *tree = search->tree;
    VECTOR_EACH(root, tree->roots) {
        uint64_t rank = live_rank(tree, root->object);
        if (!root_is_passing(root) && rank != UNKNOWN)
            number_set(&tree->node_by_rank, rank, search->unseen_root);
    }
    VECTOR_EACH(root, tree->roots)
        if (!root_is_passing(root))
            TRY(search_from(search, root->object));
    return NULL;
}

static struct error *probe_push(struct search *search, const struct bitmap *probed, uint64_t address)
{
    if (!is_unvisited(search, address) || !bitmap_claim(probed, live_rank(search->tree, address)))
        return NULL;
    return numbers_push(&search->pending, &search->height,
                        (address - search->tree->objects->image.start) / 8);
}

/* Lists the passing roots that no earlier one leads to. */
static struct error *probe_passing_roots(struct search *search, const struct bitmap *probed,
                                         struct address_list *starts)
{
    const struct dominators *tree = search->tree;
    VECTOR_EACH(root, tree->roots) {
        if (root_is_passing(root))
            TRY(probe_push(search, probed, root->object));
        if (search->height)
            TRY(vector_push(starts, root->object));
        while (search->height) {
            struct object object;
            uint64_t place = number_at(&search->pending, --search->height);
            if (!object_at(tree->objects, tree->objects->image.start + place * 8, &object))
                continue;
            struct reference_cursor cursor = references_of(tree->objects, &object);
            for (struct reference reference; reference_next(&cursor, &reference);)
                if (is_followed(tree, &object, &reference) && !is_final_referent(&object, &reference))
                    TRY(probe_push(search, probed, reference.target));
        }
    }
    return NULL;
}

/* In the reverse of the probe's order, a root comes after any that leads to it, and so drops out. */
static struct error *search_passing_roots(struct search *search)
{
    __attribute__((cleanup(bitmap_free))) struct bitmap probed = {0};
    AUTO_VECTOR struct address_list starts = {0};
    TRY(bitmap_create(search->tree->ranks.total + 1, &probed));
    TRY(probe_passing_roots(search, &probed, &starts));
    search->tier_start = search->tree->count;
    for (size_t i = starts.count; i-- > 0;) {
        if (is_unvisited(search, starts.items[i]))
            TRY(vector_push(&search->tree->entries, starts.items[i]));
        TRY(search_from(search, starts.items[i]));
    }
    return NULL;
}

static struct error *search_tiers(struct search *search)
{
    TRY(search_lasting_roots(search));
    TRY(search_passing_roots(search));
    search->tier_start = search->tree->count;
    for (size_t i = 0; i < search->finalizable.count; i++)
        TRY(search_from(search, search->finalizable.items[i]));
    return NULL;
}

static void search_free(struct search *search)
{
    numbers_free(&search->pending);
    vector_free(&search->suspended);
    vector_free(&search->finalizable);
}

struct error *depth_first_run(struct dominators *tree, struct progress *progress, struct depth_first *order)
{
    struct workspace *workspace = tree->workspace;
    uint64_t nodes = tree->ranks.total + 1;
    /* Every slot might hold a reference, and each object has hidden ones: to its loader, and from it. */
    uint64_t most_edges = tree->marking->total.bytes / 4 + 3 * nodes;
    __attribute__((cleanup(search_free))) struct search search = {tree, order, progress,
                                                                  .unseen_root = nodes};
    TRY(numbers_create(workspace, nodes, nodes, &tree->node_by_rank));
    TRY(numbers_create(workspace, nodes, nodes, &order->parent));
    TRY(numbers_create(workspace, nodes, nodes, &order->semi));
    TRY(numbers_create(workspace, nodes, most_edges, &order->first_edge));
    TRY(numbers_create(workspace, FIRST_CAPACITY, most_edges, &order->edges));
    TRY(numbers_create(workspace, FIRST_CAPACITY, max_u64(nodes, tree->objects->image.length / 8),
                       &search.pending));
    order->edge_items = 2;
    tree->count = 1;
    progress_begin(progress, "following references", nodes);
    AUTO(error) *error = search_tiers(&search);
    TRY(progress_end(progress));
    return TAKE(error);
}

void depth_first_free(struct depth_first *order)
{
    numbers_free(&order->parent);
    numbers_free(&order->semi);
    numbers_free(&order->first_edge);
    numbers_free(&order->edges);
}
