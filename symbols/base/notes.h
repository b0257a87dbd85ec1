/* What an answer must say about itself: warnings, and whether anything is missing (exit status 3). */
#pragma once

#include "symbols/base/arena.h"
#include "symbols/base/limits.h"

/* Start from `{.arena = arena}`. A repeated warning is kept once; past the cap they are dropped. */
struct notes {
    struct arena *arena;
    const char *warnings[MAX_WARNINGS];
    size_t count;
    bool partial;
};

/* Worth knowing, but the answer is complete. */
void notes_warn(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/* Something is missing or unreliable: say what and why. */
void notes_missing(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/*
 * Consumes a failure that costs one figure, noting "WHAT: cause" as missing, and returns NULL.
 * A fatal error is returned instead, so: TRY(notes_absorb(notes, "hot cards", read_hot_cards(...))).
 */
MUST_CHECK struct error *notes_absorb(struct notes *notes, const char *what, struct error *error);
void notes_merge(struct notes *into, const struct notes *from);
