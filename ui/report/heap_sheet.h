/* The heap's part of a report: occupancy, the map, totals by type, and a row for each region. */
#pragma once

#include "inspect/model/snapshot.h"

/* Without the row for each region. Says so if the snapshot has no heap. */
MUST_CHECK struct error *heap_sheet_summary(struct sheet *sheet, const struct snapshot *snapshot);
MUST_CHECK struct error *heap_sheet_full(struct sheet *sheet, const struct snapshot *snapshot);

/* One row for each region, in the heap's order, with the columns that this collector has. No key or title
 * yet. */
MUST_CHECK struct error *region_table(const struct heap *heap, struct arena *arena, struct table *table);
