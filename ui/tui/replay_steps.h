/* What each step of a replayed collection shows. */
#pragma once

#include "inspect/model/replay.h"

enum replay_step {
    STEP_ROOTS,
    STEP_MARK,
    STEP_SELECT,
    STEP_EVACUATE,
    STEP_RESULT,
    STEP_REPORT, /* the `replay` report, which has no single map */
    STEP_COUNT,
};

const char *replay_step_name(enum replay_step step);
/* A sentence, a map, and a row for each region on that map: those of `after` for the result, else of
 * `before`. */
MUST_CHECK struct error *replay_step_build(const struct replay *replay, enum replay_step step,
                                           struct sheet *caption, struct map *map, struct table *regions);
