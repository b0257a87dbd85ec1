#include "symbols/base/name_index.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    NAMES = 8000,
    REPEATED_NAMES = 20,
    DISTINCT_FROM = 4000,
};

static const char *name_at(const void *names, size_t position)
{
    return ((const char *const *)names)[position];
}

/* As in a leak of loaders: a few classes many times over, and generated ones that differ only at the end. */
static void repeated_and_similar_names_hide_no_others(void **state)
{
    (void)state;
    AUTO(arena) *arena = arena_create();
    const char **names = ARENA_NEW(arena, const char *, NAMES);
    for (size_t i = 0; i < NAMES; i++)
        names[i] = i < DISTINCT_FROM ? arena_printf(arena, "shop.Plugin%zu", i % REPEATED_NAMES)
                                     : arena_printf(arena, "com.sun.proxy.$Proxy%zu", i);
    struct name_index index;
    assert_null(name_index_build(&index, arena, NAMES, name_at, names));
    size_t position = 0;
    for (size_t i = 0; i < NAMES; i++) {
        assert_true(name_index_find(&index, names[i], &position));
        assert_int_equal(position, i < DISTINCT_FROM ? i % REPEATED_NAMES : i);
    }
    assert_false(name_index_find(&index, "shop.Plugin", &position));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(repeated_and_similar_names_hide_no_others)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
