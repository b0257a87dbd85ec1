/* The class loaders that a marking of the whole heap found dead, grouped by their class. */
#pragma once

#include "inspect/graph/mark.h"
#include "inspect/model/replay.h"

MUST_CHECK struct error *unloading_list(const struct objects *objects, const struct marking *marking,
                                        struct replay *replay);
