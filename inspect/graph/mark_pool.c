#include "inspect/graph/mark_pool.h"

enum {
    SECTORS_WORTH_WAKING = 16
};

struct error *mark_pool_init(struct mark_pool *pool, const struct image *image)
{
    size_t count = image->bit_count / SECTOR_BITS + 1;
    *pool = (struct mark_pool){
        .sectors = calloc(count, sizeof *pool->sectors),
        .sector_count = count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .queue = calloc(count, sizeof *pool->queue),
    };
    if (!pool->sectors || !pool->queue)
        return error_no_memory();
    for (size_t i = 0; i < count; i++)
        pool->sectors[i].first_span = (uint32_t)(image_span_of_bit(image, i * SECTOR_BITS) - image->spans);
    return bitmap_create(image->bit_count, &pool->referred);
}

void mark_pool_free(struct mark_pool *pool)
{
    free(pool->sectors);
    free(pool->queue);
    bitmap_free(&pool->referred);
}

void mark_pool_join(struct mark_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->busy++;
    pthread_mutex_unlock(&pool->lock);
}

void mark_pool_give(struct mark_pool *pool, const uint32_t *sectors, size_t count, bool is_much)
{
    if (count == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    size_t queued = pool->queued;
    for (size_t i = 0; i < count; i++)
        pool->queue[(pool->head + queued++) % pool->sector_count] = sectors[i];
    atomic_store_explicit(&pool->queued, queued, memory_order_relaxed);
    if (is_much || queued >= SECTORS_WORTH_WAKING)
        pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

bool mark_pool_take(struct mark_pool *pool, uint32_t *sector)
{
    pthread_mutex_lock(&pool->lock);
    pool->busy--;
    while (pool->queued == 0 && pool->busy > 0 && !pool->stopped)
        pthread_cond_wait(&pool->changed, &pool->lock);
    bool found = pool->queued > 0 && !pool->stopped;
    if (found) {
        pool->busy++;
        *sector = pool->queue[pool->head];
        pool->head = (pool->head + 1) % pool->sector_count;
        atomic_store_explicit(&pool->queued, pool->queued - 1, memory_order_relaxed);
    } else {
        pthread_cond_broadcast(&pool->changed);
    }
    pthread_mutex_unlock(&pool->lock);
    return found;
}
