#include "symbols/dwarf/die.h"

#define IN_MAIN_FILE ((uint64_t)1 << 63)

static const struct dwarf_object *object_of(const struct die *die)
{
    return die->is_shared ? &die->source->shared : &die->source->main;
}

static bool is_usable(const struct die *die)
{
    return die->handle && !die->source->failure;
}

static bool check(const struct die *die, int status, Dwarf_Error *problem)
{
    if (status == DW_DLV_ERROR) {
        error_destroy(die->source->failure);
        die->source->failure = dwarf_object_error(object_of(die), *problem);
    }
    return status == DW_DLV_OK;
}

/* Calls a libdwarf function, adding its last argument. True if it gave a result. */
#define CALL(die, function, ...) \
    ({ \
        Dwarf_Error problem_ = NULL; \
        check((die), function(__VA_ARGS__, &problem_), &problem_); \
    })

static struct die absent_beside(const struct die *die)
{
    return (struct die){.source = die->source, .is_shared = die->is_shared};
}

void die_release(struct die *die)
{
    if (die->handle)
        dwarf_dealloc_die(TAKE(die->handle));
}

void die_replace(struct die *die, struct die next)
{
    die_release(die);
    *die = next;
}

struct die die_next_unit(struct die_source *source, bool is_shared)
{
    struct die unit = {.source = source, .is_shared = is_shared};
    Dwarf_Debug handle = object_of(&unit)->handle;
    Dwarf_Unsigned length, type_offset, next;
    Dwarf_Half version, address_size, offset_size, extension_size, type;
    Dwarf_Off abbreviations;
    Dwarf_Sig8 signature;
    if (handle && !source->failure &&
        CALL(&unit, dwarf_next_cu_header_d, handle, true, &length, &version, &abbreviations, &address_size,
             &offset_size, &extension_size, &signature, &type_offset, &next, &type))
        CALL(&unit, dwarf_siblingof_b, handle, NULL, true, &unit.handle);
    return unit;
}

struct die die_first_child(const struct die *die)
{
    struct die child = absent_beside(die);
    if (is_usable(die))
        CALL(die, dwarf_child, die->handle, &child.handle);
    return child;
}

struct die die_sibling(const struct die *die)
{
    struct die sibling = absent_beside(die);
    if (is_usable(die))
        CALL(die, dwarf_siblingof_b, object_of(die)->handle, die->handle, true, &sibling.handle);
    if (sibling.handle && die_position(&sibling) <= die_position(die))
        die_release(&sibling); /* a damaged link would make the walk endless */
    return sibling;
}

uint64_t die_position(const struct die *die)
{
    Dwarf_Off offset = 0;
    if (is_usable(die))
        CALL(die, dwarf_dieoffset, die->handle, &offset);
    return die->is_shared ? offset : offset | IN_MAIN_FILE;
}

struct die die_at(struct die_source *source, uint64_t position)
{
    struct die die = {.source = source, .is_shared = !(position & IN_MAIN_FILE)};
    Dwarf_Debug handle = object_of(&die)->handle;
    if (handle && !source->failure)
        CALL(&die, dwarf_offdie_b, handle, position & ~IN_MAIN_FILE, true, &die.handle);
    return die;
}

Dwarf_Half die_tag(const struct die *die)
{
    Dwarf_Half tag = 0;
    if (is_usable(die))
        CALL(die, dwarf_tag, die->handle, &tag);
    return tag;
}

const char *die_name(const struct die *die)
{
    char *name = NULL;
    if (is_usable(die))
        CALL(die, dwarf_diename, die->handle, &name);
    return name;
}

bool die_has(const struct die *die, Dwarf_Half attribute)
{
    Dwarf_Bool has = false;
    return is_usable(die) && CALL(die, dwarf_hasattr, die->handle, attribute, &has) && has;
}

struct attribute {
    Dwarf_Attribute handle;
    Dwarf_Half form; /* 0 if absent */
};

static void attribute_release(const struct attribute *attribute)
{
    if (attribute->handle)
        dwarf_dealloc_attribute(attribute->handle);
}
#define AUTO_ATTRIBUTE __attribute__((cleanup(attribute_release))) struct attribute

static struct attribute attribute_of(const struct die *die, Dwarf_Half name)
{
    struct attribute attribute = {0};
    if (is_usable(die) && CALL(die, dwarf_attr, die->handle, name, &attribute.handle))
        CALL(die, dwarf_whatform, attribute.handle, &attribute.form);
    return attribute;
}

/* DWARF 2 gives a member's offset as the expression "add this LEB128 constant". */
static bool read_added_constant(const struct die *die, Dwarf_Attribute attribute, uint64_t *number)
{
    Dwarf_Block *block = NULL;
    if (!CALL(die, dwarf_formblock, attribute, &block))
        return false;
    const uint8_t *bytes = block->bl_data;
    bool is_constant = block->bl_len >= 2 && block->bl_len <= 6 && bytes[0] == DW_OP_plus_uconst;
    *number = 0;
    for (size_t i = 1; is_constant && i < block->bl_len; i++)
        *number |= (uint64_t)(bytes[i] & 0x7f) << 7 * (i - 1);
    dwarf_dealloc(object_of(die)->handle, block, DW_DLA_BLOCK);
    return is_constant;
}

bool die_number(const struct die *die, Dwarf_Half attribute, uint64_t *number)
{
    AUTO_ATTRIBUTE found = attribute_of(die, attribute);
    Dwarf_Unsigned as_unsigned;
    Dwarf_Signed as_signed;
    switch (found.form) {
    case DW_FORM_data1:
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
    case DW_FORM_udata:
        if (!CALL(die, dwarf_formudata, found.handle, &as_unsigned))
            return false;
        *number = as_unsigned;
        return true;
    case DW_FORM_sdata:
    case DW_FORM_implicit_const:
        if (!CALL(die, dwarf_formsdata, found.handle, &as_signed))
            return false;
        *number = (uint64_t)as_signed;
        return true;
    case DW_FORM_block1:
        return attribute == DW_AT_data_member_location && read_added_constant(die, found.handle, number);
    default:
        return false;
    }
}

struct die die_follow(const struct die *die, Dwarf_Half attribute)
{
    struct die_source *source = die->source;
    AUTO_ATTRIBUTE found = attribute_of(die, attribute);
    if (found.form == DW_FORM_ref_sig8) {
        source->failure =
            error_new(ERROR_FAILED, "it was built with -fdebug-types-section, which is not read");
    } else if (found.form == DW_FORM_ref_addr && source->is_one_unit) {
        source->needs_other_units = true;
        source->failure = error_new(ERROR_FAILED, "its units refer to each other");
    }
    Dwarf_Off offset = 0;
    if (!found.form || source->failure || !CALL(die, dwarf_global_formref, found.handle, &offset))
        return absent_beside(die);
    bool is_shared = die->is_shared || found.form == DW_FORM_GNU_ref_alt;
    return die_at(source, is_shared ? offset : offset | IN_MAIN_FILE);
}
