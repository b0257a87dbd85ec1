/*
 * One thread's direct-mapped cache from a header's class to all that a hot loop needs, in one cache line. It
 * also counts the objects of each class, and adds them to shared totals when an entry makes way.
 */
#pragma once

#include "inspect/objects/objects.h"

enum class_shape {
    SHAPE_SLOTS,    /* its references are those in `slots`; a primitive array has none */
    SHAPE_ELEMENTS, /* an array of references */
    SHAPE_OTHER,    /* needs a reference cursor */
};

struct cached_class {
    uint64_t key;
    uint64_t objects; /* apart from `bytes`, or the compiler adds both with slower vector instructions */
    /* With the alignment less one added. Too large for any heap if it is a special size. */
    uint64_t base_bytes;
    uint64_t element_bytes; /* 0 for an instance */
    uint64_t bytes;
    uint64_t slots; /* a bit for each reference-sized slot of an instance */
    const struct java_class *class;
    enum class_shape shape;
} __attribute__((aligned(64)));

enum {
    CLASS_CACHE_BITS = 11,
    LONGEST_HEADER_BYTES = 24,        /* an array's, with a wide class pointer */
    LARGEST_CACHED_BYTES = INT32_MAX, /* a larger size may come from a negative length: decode that object */
};

struct class_cache {
    struct cached_class entries[1 << CLASS_CACHE_BITS];
    const struct objects *objects;
    struct tally *by_class;
};

/* `by_class` may be NULL. NULL when out of memory. */
struct class_cache *class_cache_create(const struct objects *objects, struct tally *by_class);
/* Adds what is left to the totals. */
void class_cache_destroy(struct class_cache *cache);
DEFINE_CLEANUP(class_cache, class_cache_destroy)

/* Where the class would be: compare the entry's key. */
static inline struct cached_class *class_cache_entry(struct class_cache *cache, uint64_t key)
{
    return &cache->entries[class_key_hash(key, 64 - CLASS_CACHE_BITS)];
}

/* The entry for the class of a decoded object, filled if need be. */
struct cached_class *class_cache_load(struct class_cache *cache, const struct object *object);

/* Without a branch: `length` is whatever lies where an array has its length. */
static inline uint64_t cached_object_bytes(const struct cached_class *entry, uint64_t length,
                                           uint64_t alignment_mask)
{
    return (entry->base_bytes + length * entry->element_bytes) & alignment_mask;
}

static inline void cached_class_count(struct cached_class *entry, uint64_t size)
{
    entry->objects++;
    entry->bytes += size;
}

/* From any thread. */
static inline void tally_add_shared(struct tally *sum, struct tally part)
{
    __atomic_fetch_add(&sum->objects, part.objects, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->bytes, part.bytes, __ATOMIC_RELAXED);
}
