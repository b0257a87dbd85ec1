/*
 * The work that marking threads share, in bounded memory. For inspect/graph only.
 *
 * A task is an object's distance from the image's start, or a slice of a large array. Objects that do not fit
 * in the pool, or that a tracer puts off, are noted in a bitmap. The next round takes them by rising address.
 */
#pragma once

#include "inspect/objects/objects.h"
#include "symbols/base/vector.h"

#include <pthread.h>

/* A slice has the logarithm of its length above the distance of its first element. */
enum {
    SLICE_SHIFT = 56
};
/* Added to an object's task if it lies far from the one that refers to it. */
#define TASK_IS_FAR ((uint64_t)1 << 55)

struct mark_pool {
    const struct image *image;

    size_t limit; /* of the tasks */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct address_list tasks;
    unsigned busy;
    atomic_uint hungry; /* threads that wait for tasks */
    atomic_bool stopped;
    bool out_of_memory;
    struct bitmap pending;
    atomic_bool has_pending;
};

MUST_CHECK struct error *mark_pool_init(struct mark_pool *pool, const struct image *image, size_t limit);
void mark_pool_free(struct mark_pool *pool);

/* A thread joins before it has any work, and has left once mark_pool_take gives 0. */
void mark_pool_join(struct mark_pool *pool);
void mark_pool_give(struct mark_pool *pool, const uint64_t *tasks, size_t count);
/* Waits until there are tasks, or no thread is busy any more. */
size_t mark_pool_take(struct mark_pool *pool, uint64_t *tasks, size_t most);
