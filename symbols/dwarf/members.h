/* The second half of a scan: reads the members of the types that a walk has found to be new. */
#pragma once

#include "symbols/dwarf/scope_walk.h"

/* Call it once every unit that they may refer to has been walked. */
void read_pending_types(struct scope_walk *walk);
