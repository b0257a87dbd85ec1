#include "inspect/graph/mark_pool.h"

#include <string.h>

struct error *mark_pool_init(struct mark_pool *pool, const struct image *image, size_t limit)
{
    *pool = (struct mark_pool){
        .image = image,

        .limit = limit,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return bitmap_create(image->bit_count, &pool->pending);
}

void mark_pool_free(struct mark_pool *pool)
{
    vector_free(&pool->tasks);
    bitmap_free(&pool->pending);
}

void mark_pool_join(struct mark_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->busy++;
    pthread_mutex_unlock(&pool->lock);
}

/* False for a task that the bitmap cannot stand for. */
static bool put_off(struct mark_pool *pool, uint64_t task)
{
    uint64_t address = pool->image->start + (task & ~TASK_IS_FAR);
    const struct image_span *span =
        task >> SLICE_SHIFT || task % 8 ? NULL : image_span_at(pool->image, address);
    if (span && bitmap_claim(&pool->pending, span_bit(span, address)))
        pool->has_pending = true;
    return span;
}

void mark_pool_give(struct mark_pool *pool, const uint64_t *tasks, size_t count)
{
    pthread_mutex_lock(&pool->lock);
    for (size_t i = 0; i < count && !pool->out_of_memory; i++)
        if (pool->tasks.count < pool->limit || !put_off(pool, tasks[i]))
            pool->out_of_memory = !succeeded(vector_push(&pool->tasks, tasks[i]));
    if (pool->out_of_memory)
        pool->stopped = true;
    pool->hungry = 0;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

size_t mark_pool_take(struct mark_pool *pool, uint64_t *tasks, size_t most)
{
    pthread_mutex_lock(&pool->lock);
    pool->busy--;
    while (pool->tasks.count == 0 && pool->busy > 0 && !pool->stopped) {
        pool->hungry++;
        pthread_cond_wait(&pool->changed, &pool->lock);
    }
    size_t count = pool->stopped ? 0 : min_u64(most, (pool->tasks.count + 1) / 2);
    if (count) {
        pool->busy++;
        pool->tasks.count -= count;
        memcpy(tasks, pool->tasks.items + pool->tasks.count, count * sizeof *tasks);
    } else {
        pool->hungry = 0;
        pthread_cond_broadcast(&pool->changed);
    }
    pthread_mutex_unlock(&pool->lock);
    return count;
}
