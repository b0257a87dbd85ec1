#include "symbols/dwarf/members.h"

#include "symbols/base/limits.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_qualifier(Dwarf_Half tag)
{
    return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
           tag == DW_TAG_atomic_type;
}

static bool is_pointer(Dwarf_Half tag)
{
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
}

/* Over all dimensions; 0 for an array of open length. */
static uint64_t array_length(const struct die *array)
{
    uint64_t length = 1;
    DIE_EACH_CHILD(dimension, array)
    {
        uint64_t count = 0;
        if (die_number(&dimension, DW_AT_upper_bound, &count))
            count++;
        else
            die_number(&dimension, DW_AT_count, &count);
        length = min_u64(length * min_u64(count, UINT32_MAX), UINT32_MAX);
    }
    return length;
}

static const char *plain_spelling(struct scope_walk *walk, const struct die *type)
{
    Dwarf_Half tag = die_tag(type);
    if (!tag)
        return "void";
    if (tag == DW_TAG_subroutine_type)
        return "(function)";
    const char *text = die_name(type);
    if (tag == DW_TAG_typedef || kind_of_tag(tag) != DATA_OPAQUE)
        text = builder_text(walk->builder, walk_qualified_name(walk, type));
    return text && *text ? text : "(unnamed)";
}

/* The type of `typed` as in source, without const and volatile. */
static void spell_type(struct scope_walk *walk, const struct die *typed, unsigned depth,
                       char text[MAX_NAME_BYTES])
{
    AUTO_DIE type = die_follow(typed, DW_AT_type);
    Dwarf_Half tag = die_tag(&type);
    if (depth == MAX_TYPE_DEPTH || !(is_qualifier(tag) || is_pointer(tag) || tag == DW_TAG_array_type)) {
        snprintf(text, MAX_NAME_BYTES, "%s", plain_spelling(walk, &type));
        return;
    }
    spell_type(walk, &type, depth + 1, text);
    size_t length = strlen(text);
    if (tag == DW_TAG_array_type)
        snprintf(text + length, MAX_NAME_BYTES - length, "[%" PRIu64 "]", array_length(&type));
    else if (is_pointer(tag))
        snprintf(text + length, MAX_NAME_BYTES - length, "%s", tag == DW_TAG_pointer_type ? "*" : "&");
}

static enum data_kind kind_of_type(const struct die *type)
{
    uint64_t encoding = 0;
    if (is_pointer(die_tag(type)))
        return DATA_POINTER;
    if (die_tag(type) != DW_TAG_base_type || !die_number(type, DW_AT_encoding, &encoding))
        return kind_of_tag(die_tag(type));
    if (encoding == DW_ATE_boolean)
        return DATA_BOOL;
    if (encoding == DW_ATE_float)
        return DATA_FLOAT;
    return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? DATA_SIGNED : DATA_UNSIGNED;
}

/* What a member's type is behind typedefs, qualifiers and arrays, which it counts on the way. */
static struct die element_type(const struct die *entry, struct stored_member *member)
{
    struct die type = die_follow(entry, DW_AT_type);
    member->element_count = 1;
    for (unsigned depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
        Dwarf_Half tag = die_tag(&type);
        if (tag == DW_TAG_array_type) {
            member->is_array = true;
            member->element_count =
                (uint32_t)min_u64(member->element_count * array_length(&type), UINT32_MAX);
        } else if (tag != DW_TAG_typedef && !is_qualifier(tag)) {
            break;
        }
        die_replace(&type, die_follow(&type, DW_AT_type));
    }
    return type;
}

/* An unnamed struct or enum is filed under its owner and the name or number of the member that has it. */
static void describe_type(struct scope_walk *walk, const struct die *entry, uint32_t owner, unsigned number,
                          struct stored_member *member)
{
    char text[MAX_NAME_BYTES];
    spell_type(walk, entry, 0, text);
    member->type_name = builder_name(walk->builder, EMPTY_NAME, text);

    AUTO_DIE type = element_type(entry, member);
    member->kind = (uint8_t)kind_of_type(&type);
    uint64_t size = member->kind == DATA_POINTER ? sizeof(uint64_t) : 0;
    die_number(&type, DW_AT_byte_size, &size);
    member->element_size = size <= UINT32_MAX ? (uint32_t)size : 0;
    if (member->kind != DATA_STRUCT && member->kind != DATA_ENUM)
        return;
    member->inner_type = walk_qualified_name(walk, &type);
    if (member->inner_type == EMPTY_NAME) {
        snprintf(text, sizeof text, "(member %u %s)", number, builder_text(walk->builder, member->name));
        member->inner_type = builder_name(walk->builder, owner, text);
    }
    walk_offer_type(walk, &type, member->inner_type);
}

/* False for a place that is not fixed, as that of a virtual base class. */
static bool locate_member(const struct die *entry, struct stored_member *member)
{
    uint64_t offset = 0, bit_size = 0, bits = 0, from_top;
    if (!die_number(entry, DW_AT_data_member_location, &offset) && die_has(entry, DW_AT_data_member_location))
        return false;
    if (die_number(entry, DW_AT_bit_size, &bit_size) && !die_number(entry, DW_AT_data_bit_offset, &bits) &&
        die_number(entry, DW_AT_bit_offset, &from_top))
        bits = (uint64_t)member->element_size * 8 - from_top - bit_size;
    offset += bits / 8;
    member->value = (int64_t)offset;
    member->bit_offset = (uint8_t)(bits % 8);
    member->bit_size = (uint8_t)bit_size;
    return offset <= UINT32_MAX && bit_size <= 64;
}

static bool read_member(struct scope_walk *walk, const struct die *entry, uint32_t owner, unsigned number,
                        struct stored_member *member)
{
    const char *name = die_name(entry);
    member->name = builder_name(walk->builder, EMPTY_NAME, name ? name : "");
    if (die_tag(entry) == DW_TAG_enumerator) {
        member->role = MEMBER_ENUMERATOR;
        return die_number(entry, DW_AT_const_value, (uint64_t *)&member->value);
    }
    describe_type(walk, entry, owner, number, member);
    if (is_static_member(entry)) {
        member->role = MEMBER_STATIC;
        return true;
    }
    member->role = name ? MEMBER_FIELD : MEMBER_BASE;
    return locate_member(entry, member);
}

static void add_member(struct scope_walk *walk, const struct die *entry, uint32_t owner, unsigned number)
{
    struct stored_member member = {0};
    if (read_member(walk, entry, owner, number, &member))
        builder_add_member(walk->builder, owner, &member);
}

static void add_members_of(struct scope_walk *walk, const struct die *type, uint32_t name)
{
    unsigned count = 0;
    DIE_EACH_CHILD(entry, type)
    {
        Dwarf_Half tag = die_tag(&entry);
        if (tag == DW_TAG_inheritance || tag == DW_TAG_enumerator ||
            (tag == DW_TAG_member && !is_static_member(&entry)))
            add_member(walk, &entry, name, ++count);
    }
}

void read_pending_types(struct scope_walk *walk)
{
    /* Reading one may make others pending. */
    for (size_t i = 0; i < walk->pending.count; i++) {
        struct named_entry pending = walk->pending.items[i];
        AUTO_DIE entry = die_at(walk->source, pending.position);
        if (is_static_member(&entry))
            add_member(walk, &entry, pending.name, 0);
        else
            add_members_of(walk, &entry, pending.name);
    }
    walk->pending.count = 0;
}
