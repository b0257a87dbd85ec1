#include "symbols/base/output_file.h"
#include "tests/unit/support/check.h"

#include <stdio.h>
#include <sys/stat.h>

static off_t size_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    assert_int_equal(status.st_mode & 0777, 0600);
    return status.st_size;
}

static struct output_file *written(const char *path, bool overwrite, const char *text)
{
    struct output_file *file = NULL;
    assert_null(output_file_create(path, overwrite, &file));
    assert_null(output_file_write(file, text, strlen(text)));
    return file;
}

static void test_a_file_appears_whole_or_not_at_all(void **state)
{
    (void)state;
    char directory[] = "/tmp/gcatlas-unit-XXXXXX";
    assert_non_null(mkdtemp(directory));
    char path[64];
    (void)snprintf(path, sizeof path, "%s/out", directory);

    output_file_destroy(written(path, false, "abandoned"));
    AUTO(output_file) *first = written(path, false, "one");
    AUTO(output_file) *rival = written(path, false, "rival");
    assert_int_equal(size_of(path), -1);
    assert_null(output_file_publish(first));
    assert_error_says(output_file_publish(rival), "already exists");
    assert_int_equal(size_of(path), 3);

    struct output_file *refused = NULL;
    assert_error_says(output_file_create(path, false, &refused), "--force");
    assert_error_says(output_file_create(directory, true, &refused), "not a regular file");
    AUTO(output_file) *second = written(path, true, "second");
    assert_error_says(output_file_require_space(second, UINT64_MAX - 1), "not enough space");
    assert_int_equal(size_of(path), 3);
    assert_null(output_file_publish(second));
    assert_int_equal(size_of(path), 6);

    output_file_destroy(TAKE(rival));
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(directory), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_file_appears_whole_or_not_at_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
