#include "symbols/base/bitmap.h"

#include <sys/mman.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Whole rank blocks, and one to spare so that the bit after the last can be asked about. */
static size_t mapped_bytes(uint64_t bits)
{
    return (bits / 512 + 1) * 64;
}

struct error *bitmap_create(uint64_t bits, struct bitmap *bitmap)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    /* cppcheck-suppress invalidFunctionArg ; anonymous memory has no file */
    void *words = mmap(NULL, mapped_bytes(bits), PROT_READ | PROT_WRITE, flags, -1, 0);
    if (words == MAP_FAILED)
        return error_no_memory();
    /* Marking reaches all over a bitmap, and small pages would make most accesses miss the TLB. */
    if (mapped_bytes(bits) >= 4 * MIB)
        (void)madvise(words, mapped_bytes(bits), MADV_HUGEPAGE);
    *bitmap = (struct bitmap){words, bits};
    return NULL;
}

void bitmap_free(struct bitmap *bitmap)
{
    if (bitmap->words)
        munmap(bitmap->words, mapped_bytes(bitmap->bits));
    *bitmap = (struct bitmap){0};
}

size_t words_skip_zeros_portable(const uint64_t *words, size_t from, size_t end)
{
    while (from < end && !words[from])
        from++;
    return from;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static size_t words_skip_zeros_avx2(const uint64_t *words, size_t from,
                                                                    size_t end)
{
    for (; from + 8 <= end; from += 8) {
        __m256i any = _mm256_or_si256(_mm256_loadu_si256((const void *)(words + from)),
                                      _mm256_loadu_si256((const void *)(words + from + 4)));
        if (!_mm256_testz_si256(any, any))
            break;
    }
    return words_skip_zeros_portable(words, from, end);
}
#endif

size_t words_skip_zeros(const uint64_t *words, size_t from, size_t end)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return words_skip_zeros_avx2(words, from, end);
#endif
    return words_skip_zeros_portable(words, from, end);
}

uint64_t bitmap_previous(const struct bitmap *bitmap, uint64_t first, uint64_t from)
{
    size_t word = from / 64;
    uint64_t bits = bitmap->words[word] & (UINT64_MAX >> (63 - from % 64));
    while (!bits && word > first / 64)
        bits = bitmap->words[--word];
    if (!bits)
        return UNKNOWN;
    uint64_t found = word * 64 + floor_log2(bits);
    return found >= first ? found : UNKNOWN;
}

struct error *bitmap_ranks_create(const struct bitmap *bitmap, struct bitmap_ranks *ranks)
{
    *ranks = (struct bitmap_ranks){.words = bitmap->words, .block_count = bitmap->bits / 512 + 1};
    ranks->blocks = calloc(ranks->block_count, sizeof *ranks->blocks);
    if (!ranks->blocks)
        return error_no_memory();
    for (size_t block = 0; block < ranks->block_count; block++) {
        const uint64_t *words = bitmap->words + block * 8;
        uint64_t count = count_bits(words[0]), within = 0;
        for (unsigned word = 1; word < 8; word++) {
            within |= count << (9 * (word - 1));
            count += count_bits(words[word]);
        }
        ranks->blocks[block] = (struct rank_block){ranks->total, within};
        ranks->total += count;
    }
    return NULL;
}

void bitmap_ranks_free(struct bitmap_ranks *ranks)
{
    free(ranks->blocks);
    *ranks = (struct bitmap_ranks){0};
}
