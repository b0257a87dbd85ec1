#include "symbols/dwarf/scope_walk.h"

#include "symbols/base/limits.h"

enum data_kind kind_of_tag(Dwarf_Half tag)
{
    if (tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type)
        return DATA_STRUCT;
    return tag == DW_TAG_enumeration_type ? DATA_ENUM : DATA_OPAQUE;
}

static void keep_failure(const struct scope_walk *walk, struct error *error)
{
    if (error) {
        error_destroy(walk->source->failure);
        walk->source->failure = error;
    }
}

void walk_offer_type(struct scope_walk *walk, const struct die *die, uint32_t name)
{
    uint64_t size;
    if (die_number(die, DW_AT_byte_size, &size) && !die_has(die, DW_AT_declaration) &&
        builder_add_type(walk->builder, name, kind_of_tag(die_tag(die)), size))
        keep_failure(walk, vector_push(&walk->pending, (struct named_entry){die_position(die), name}));
}

static const struct named_entry *last_seen_up_to(const struct scope_walk *walk, uint64_t position)
{
    size_t low = 0, high = walk->seen.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (walk->seen.items[middle].position <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &walk->seen.items[low - 1] : NULL;
}

static struct die last_child_up_to(const struct die *parent, uint64_t position)
{
    uint64_t last = UNKNOWN;
    DIE_EACH_CHILD(child, parent)
    {
        if (die_position(&child) > position)
            break;
        last = die_position(&child);
    }
    return last == UNKNOWN ? (struct die){.source = parent->source} : die_at(parent->source, last);
}

/* An entry has no link to its parent, so one inside a class that the walk skipped is found from above. */
static uint32_t name_from_above(struct scope_walk *walk, const struct named_entry *above, uint64_t position)
{
    uint32_t name = above->name;
    AUTO_DIE entry = die_at(walk->source, above->position);
    for (unsigned depth = 0; entry.handle && depth < MAX_TYPE_DEPTH; depth++) {
        if (die_position(&entry) == position)
            return name;
        die_replace(&entry, last_child_up_to(&entry, position));
        const char *text = die_name(&entry);
        if (text)
            name = builder_name(walk->builder, name, text);
    }
    return EMPTY_NAME;
}

uint32_t walk_qualified_name(struct scope_walk *walk, const struct die *die)
{
    uint64_t position = die_position(die);
    const struct named_entry *above = last_seen_up_to(walk, position);
    if (above && above->position == position)
        return above->name;
    const char *text = die_name(die);
    if (!text)
        return EMPTY_NAME;
    uint32_t name = above ? name_from_above(walk, above, position) : EMPTY_NAME;
    return name ? name
                : builder_name(walk->builder, builder_name(walk->builder, EMPTY_NAME, "(local)"), text);
}

static uint32_t name_entry(struct scope_walk *walk, const struct die *die, uint32_t scope)
{
    const char *text = die_name(die);
    /* "class Outer::Inner {...}" is defined outside the scope that declares it. */
    AUTO_DIE declaration = die_follow(die, DW_AT_specification);
    uint32_t name = EMPTY_NAME;
    if (declaration.handle)
        name = walk_qualified_name(walk, &declaration);
    else if (text)
        name = builder_name(walk->builder, scope, text);
    keep_failure(walk, vector_push(&walk->seen, (struct named_entry){die_position(die), name}));
    return name;
}

static void add_constant(const struct scope_walk *walk, const struct die *die, uint32_t scope)
{
    uint64_t value;
    if (!die_number(die, DW_AT_const_value, &value))
        return;
    const char *text = die_name(die);
    if (text)
        builder_add_constant(walk->builder, builder_name(walk->builder, scope, text), (int64_t)value);
}

static void walk_enum(struct scope_walk *walk, const struct die *die, uint32_t scope, uint64_t extent)
{
    uint32_t name = name_entry(walk, die, scope);
    walk_offer_type(walk, die, name);
    if (name && !builder_first_visit(walk->builder, name, extent))
        return;
    bool is_scoped = die_has(die, DW_AT_enum_class);
    DIE_EACH_CHILD(enumerator, die)
    {
        if (name)
            add_constant(walk, &enumerator, name);
        if (!is_scoped)
            add_constant(walk, &enumerator, scope);
    }
}

static void walk_scope(struct scope_walk *walk, const struct die *parent, uint32_t scope, unsigned depth);

/*
 * Each unit repeats a class with only the nested types that it uses. Entering a class once for each length
 * that it comes in finds them all, and skips most of the file.
 */
static void walk_class(struct scope_walk *walk, const struct die *die, uint32_t scope, uint64_t extent,
                       unsigned depth)
{
    uint32_t name = name_entry(walk, die, scope);
    walk_offer_type(walk, die, name);
    if (name && (extent == UNKNOWN || builder_first_visit(walk->builder, name, extent)))
        walk_scope(walk, die, name, depth + 1);
}

static void walk_entry(struct scope_walk *walk, const struct die *die, uint32_t scope, uint64_t extent,
                       unsigned depth)
{
    Dwarf_Half tag = die_tag(die);
    if (kind_of_tag(tag) == DATA_STRUCT) {
        walk_class(walk, die, scope, extent, depth);
    } else if (kind_of_tag(tag) == DATA_ENUM) {
        walk_enum(walk, die, scope, extent);
    } else if (tag == DW_TAG_variable || tag == DW_TAG_member) {
        add_constant(walk, die, scope);
    } else if (tag == DW_TAG_typedef) {
        name_entry(walk, die, scope);
    } else if (tag == DW_TAG_namespace) {
        uint32_t name = name_entry(walk, die, scope);
        builder_add_namespace(walk->builder, name);
        walk_scope(walk, die, name ? name : scope, depth + 1);
    }
}

static void walk_scope(struct scope_walk *walk, const struct die *parent, uint32_t scope, unsigned depth)
{
    if (depth > MAX_TYPE_DEPTH)
        return;
    for (AUTO_DIE child = die_first_child(parent); child.handle;) {
        struct die next = die_sibling(&child);
        uint64_t extent = next.handle ? die_position(&next) - die_position(&child) : UNKNOWN;
        walk_entry(walk, &child, scope, extent, depth);
        die_replace(&child, next);
    }
}

void walk_unit(struct scope_walk *walk, const struct die *unit)
{
    walk_scope(walk, unit, EMPTY_NAME, 0);
}
