/* A map to move about in: cells with a letter and a fill, a cursor, zoom and scrolling. */
#pragma once

#include "ui/tui/canvas.h"
#include "ui/tui/keymap.h"

struct map_grid {
    uint64_t address; /* of the cursor, so that it stays put when the map changes */
    size_t zoom;      /* tiles in a cell; 0 to fit the window */
    size_t top_row;
    bool letters_only; /* for tiles that have no fill */

    /* As last laid out. */
    struct area cells;
    size_t step, fitting_step, row_cells;
    unsigned cell_width;
};

/* The map must have tiles. Returns how many rows of `area` the grid needs. */
unsigned map_grid_lay_out(struct map_grid *grid, const struct map *map, struct area area);
void map_grid_draw(const struct map_grid *grid, const struct map *map, const struct theme *theme);
/* A click on the cursor's own cell is not handled, so that the caller can take it for Enter. */
bool map_grid_handle(struct map_grid *grid, const struct map *map, const struct event *event);

/* The first and last tile of the cursor's cell. */
void map_grid_cursor_tiles(const struct map_grid *grid, const struct map *map, size_t *first, size_t *last);
/* "1 cell = 4 regions of 2 MB", and which rows are in view if not all are. Leaves the line open. */
void map_grid_describe(const struct map_grid *grid, const struct map *map, struct pen *pen);
