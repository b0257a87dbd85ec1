#include "symbols/base/bitmap.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void fill_randomly(const struct bitmap *bitmap, unsigned seed, unsigned one_in)
{
    uint64_t noise = seed;
    for (uint64_t bit = 0; bit < bitmap->bits; bit++) {
        noise = noise * 6364136223846793005 + 1442695040888963407;
        if ((noise >> 33) % one_in == 0)
            bitmap_set(bitmap, bit);
    }
}

static void searches_and_ranks_agree_with_single_bits(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 24; seed++) {
        struct bitmap bitmap;
        struct bitmap_ranks ranks;
        assert_null(bitmap_create(4096 + seed / 2 * 171, &bitmap));
        fill_randomly(&bitmap, seed, 1U << seed % 12);
        assert_null(bitmap_ranks_create(&bitmap, &ranks));
        uint64_t count = 0, previous = UNKNOWN;
        for (uint64_t bit = 0; bit < bitmap.bits; bit++) {
            assert_int_equal(bitmap_rank(&ranks, bit), count);
            if (bitmap_test(&bitmap, bit)) {
                count++;
                assert_int_equal(bitmap_next(&bitmap, previous + 1, bitmap.bits), bit);
                assert_int_equal(bitmap_next(&bitmap, previous + 1, bit), bit);
                previous = bit;
            } else {
                assert_int_equal(bitmap_previous(&bitmap, previous + 1, bit), UNKNOWN);
            }
            assert_int_equal(bitmap_previous(&bitmap, 0, bit), previous);
        }
        assert_int_equal(bitmap_next(&bitmap, previous + 1, bitmap.bits), bitmap.bits);
        assert_int_equal(ranks.total, count);
        bitmap_ranks_free(&ranks);
        bitmap_free(&bitmap);
    }
}

static void the_vector_scan_equals_the_portable_one(void **state)
{
    (void)state;
    for (size_t set = 0; set < 40; set++) {
        uint64_t words[40] = {0};
        words[set] = (uint64_t)1 << (set * 13 % 64);
        for (size_t from = 0; from <= COUNT_OF(words); from++)
            for (size_t end = from; end <= COUNT_OF(words); end++) {
                size_t expected = set >= from && set < end ? set : end;
                assert_int_equal(words_skip_zeros(words, from, end), expected);
                assert_int_equal(words_skip_zeros_portable(words, from, end), expected);
            }
    }
}

static void a_bit_is_claimed_once(void **state)
{
    (void)state;
    uint64_t words[2] = {0};
    const struct bitmap bitmap = {words, 128};
    assert_true(bitmap_claim(&bitmap, 70));
    assert_false(bitmap_claim(&bitmap, 70));
    assert_int_equal(words[1], 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_and_ranks_agree_with_single_bits),
        cmocka_unit_test(the_vector_scan_equals_the_portable_one),
        cmocka_unit_test(a_bit_is_claimed_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
