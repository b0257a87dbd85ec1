/* The first half of a scan: walks namespaces and classes, names their types and collects their constants. */
#pragma once

#include "symbols/base/vector.h"
#include "symbols/dwarf/catalog_builder.h"
#include "symbols/dwarf/die.h"

struct named_entry {
    uint64_t position;
    uint32_t name;
};

/* Positions hold for as long as the source stays open. */
struct scope_walk {
    struct die_source *source;
    struct catalog_builder *builder;
    VECTOR(struct named_entry) seen;    /* in the order of their positions */
    VECTOR(struct named_entry) pending; /* new types, and new static members under their owner's name */
};

void walk_unit(struct scope_walk *walk, const struct die *unit);
/* Of an entry in a unit that has been walked. EMPTY_NAME if it has no name. */
uint32_t walk_qualified_name(struct scope_walk *walk, const struct die *die);
/* Makes a struct or enum pending, if this entry is the first to define it. */
void walk_offer_type(struct scope_walk *walk, const struct die *die, uint32_t name);

/* DATA_STRUCT or DATA_ENUM; DATA_OPAQUE for any other tag. */
enum data_kind kind_of_tag(Dwarf_Half tag);
/* Outside a class: whether it is a variable. */
bool is_static_member(const struct die *die);
