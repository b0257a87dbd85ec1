/*
 * DWARF's entries (DIEs) with sticky failure: the first error is kept in the `die_source`, and from then on
 * every entry is absent, so walks end by themselves.
 */
#pragma once

#include "symbols/dwarf/compat.h"

/* Some or all units of a debug file, and the file that dwz has moved shared entries to. */
struct die_source {
    struct dwarf_object main, shared;
    bool is_one_unit;
    bool needs_other_units; /* the one unit refers to another: the whole section must be opened */
    struct error *failure;
};

/* Absent if `handle` is NULL; anything may be asked of an absent entry. */
struct die {
    struct die_source *source;
    Dwarf_Die handle;
    bool is_shared;
};

void die_release(struct die *die);
#define AUTO_DIE __attribute__((cleanup(die_release))) struct die

/* The top entry of the next unit. */
struct die die_next_unit(struct die_source *source, bool is_shared);
struct die die_first_child(const struct die *die);
struct die die_sibling(const struct die *die);
/* Releases the entry and puts `next` in its place. */
void die_replace(struct die *die, struct die next);
#define DIE_EACH_CHILD(child, parent) \
    for (AUTO_DIE(child) = die_first_child(parent); (child).handle; \
         die_replace(&(child), die_sibling(&(child))))

/* Positions grow in reading order, the shared file first. */
uint64_t die_position(const struct die *die);
struct die die_at(struct die_source *source, uint64_t position);

/* 0 if absent. */
Dwarf_Half die_tag(const struct die *die);
/* NULL if it has none. */
const char *die_name(const struct die *die);
bool die_has(const struct die *die, Dwarf_Half attribute);
/* False unless the attribute is an integer. Negative ones come in two's complement. */
bool die_number(const struct die *die, Dwarf_Half attribute, uint64_t *number);
struct die die_follow(const struct die *die, Dwarf_Half attribute);
