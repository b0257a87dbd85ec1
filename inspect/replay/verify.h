/* Carries a collection out in private memory, traces the result from the roots, and compares the two graphs.
 */
#pragma once

#include "inspect/replay/strategy.h"

/* Sets the replay's `verified`. A difference is no error: it is noted as missing, with what it is. */
MUST_CHECK struct error *verify_collection(struct collection *collection);
