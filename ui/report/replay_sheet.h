/* A replayed collection as a report. */
#pragma once

#include "inspect/model/replay.h"

MUST_CHECK struct error *replay_sheet(struct sheet *sheet, const struct replay *replay);
/* Only the figures: what was live, copied and reclaimed, and the collector's own. */
void replay_sheet_figures(struct sheet *sheet, const struct replay *replay);
