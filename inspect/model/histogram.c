#include "inspect/model/histogram.h"

#include "symbols/base/vector.h"

#include <string.h>

static int compare_names(const void *left, const void *right)
{
    const struct histogram_row *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static int compare_bytes(const void *left, const void *right)
{
    const struct histogram_row *a = left, *b = right;
    return a->bytes != b->bytes ? compare_u64(b->bytes, a->bytes) : compare_names(a, b);
}

void histogram_finish(struct histogram *histogram)
{
    struct histogram_row *rows = histogram->rows;
    size_t kept = 0;
    sort_items(rows, histogram->row_count, sizeof *rows, compare_names);
    for (size_t i = 0; i < histogram->row_count; i++) {
        histogram->objects += rows[i].objects;
        histogram->bytes += rows[i].bytes;
        if (kept == 0 || compare_names(&rows[kept - 1], &rows[i]) != 0) {
            rows[kept++] = rows[i];
            continue;
        }
        rows[kept - 1].objects += rows[i].objects;
        rows[kept - 1].bytes += rows[i].bytes;
        rows[kept - 1].definitions += rows[i].definitions;
    }
    histogram->row_count = kept;
    sort_items(rows, kept, sizeof *rows, compare_bytes);
}
