/* A replayed collection as a report. */
#pragma once

#include "inspect/model/replay.h"

/* JSON and CSV list every region; text and HTML only the chosen ones, unless `every_region`. */
MUST_CHECK struct error *replay_sheet(struct sheet *sheet, const struct replay *replay, bool every_region);
/* Only the figures: what was live, copied and reclaimed, and the collector's own. */
void replay_sheet_figures(struct sheet *sheet, const struct replay *replay);
