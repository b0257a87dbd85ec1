/*
 * A method that is filling a field's collection has it in a local variable too, and at an OutOfMemoryError
 * one nearly always is. Were the field null, it would not have; so a replay without a field sets those aside.
 */
#pragma once

#include "inspect/replay/strategy.h"

/* The input's roots, less the passing ones whose objects the lasting ones hold anyway.  */
MUST_CHECK struct error *locals_set_aside(const struct replay_input *input, struct roots *remaining);

/* Says how many of `all` the roots lead to objects that this collection frees. */
void locals_describe(const struct collection *collection, const struct roots *all);
