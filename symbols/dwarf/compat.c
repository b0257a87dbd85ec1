#include "symbols/dwarf/compat.h"

#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Unsigned section_index;
typedef Dwarf_Small byte_order;
typedef Dwarf_Obj_Access_Section_a section_info;
#define LITTLE_ENDIAN_ORDER DW_END_little
#define SECTION_INFO_OF(name_, size_) \
    { \
        .as_name = (name_), .as_type = SHT_PROGBITS, .as_size = (size_) \
    }
#define FINISH(handle) dwarf_object_finish(handle)
#else
typedef Dwarf_Half section_index;
typedef Dwarf_Endianness byte_order;
typedef Dwarf_Obj_Access_Section section_info;
#define LITTLE_ENDIAN_ORDER DW_OBJECT_LSB
#define SECTION_INFO_OF(name_, size_) \
    { \
        .name = (name_), .type = SHT_PROGBITS, .size = (size_) \
    }
#define FINISH(handle) dwarf_object_finish((handle), NULL)
#endif

const char *debug_section_name(enum debug_section section)
{
    static const char *const names[SECTION_COUNT] = {
        [SECTION_NULL] = "",
        [SECTION_INFO] = ".debug_info",
        [SECTION_ABBREV] = ".debug_abbrev",
        [SECTION_STR] = ".debug_str",
        [SECTION_LINE_STR] = ".debug_line_str",
        [SECTION_STR_OFFSETS] = ".debug_str_offsets",
        [SECTION_ADDR] = ".debug_addr",
    };
    return names[section];
}

static int describe_section(void *context, section_index index, section_info *info, int *problem)
{
    const struct dwarf_object *object = context;
    *problem = DW_DLE_NE;
    if (index >= SECTION_COUNT)
        return DW_DLV_NO_ENTRY;
    uint64_t size = object->sections[index].size;
    *info = (section_info)SECTION_INFO_OF(size ? debug_section_name((enum debug_section)index) : "", size);
    return DW_DLV_OK;
}

static int give_section(void *context, section_index index, Dwarf_Small **bytes, int *problem)
{
    const struct dwarf_object *object = context;
    *problem = DW_DLE_NE;
    if (index >= SECTION_COUNT || !object->sections[index].size)
        return DW_DLV_NO_ENTRY;
    *bytes = object->sections[index].bytes;
    return DW_DLV_OK;
}

static byte_order give_byte_order(void *context)
{
    (void)context;
    return LITTLE_ENDIAN_ORDER;
}

static Dwarf_Small give_length_size(void *context)
{
    (void)context;
    return sizeof(uint32_t);
}

static Dwarf_Small give_pointer_size(void *context)
{
    (void)context;
    return sizeof(uint64_t);
}

static Dwarf_Unsigned give_section_count(void *context)
{
    (void)context;
    return SECTION_COUNT;
}

#ifdef DW_LIBDWARF_VERSION_MAJOR
static Dwarf_Unsigned give_file_size(void *context)
{
    const struct dwarf_object *object = context;
    uint64_t size = sizeof(Elf64_Ehdr);
    ARRAY_EACH(section, object->sections)
        size += section->size;
    return size;
}

static const Dwarf_Obj_Access_Methods_a methods = {
    .om_get_section_info = describe_section,
    .om_get_byte_order = give_byte_order,
    .om_get_length_size = give_length_size,
    .om_get_pointer_size = give_pointer_size,
    .om_get_filesize = give_file_size,
    .om_get_section_count = give_section_count,
    .om_load_section = give_section,
};
#else
static const Dwarf_Obj_Access_Methods methods = {
    .get_section_info = describe_section,
    .get_byte_order = give_byte_order,
    .get_length_size = give_length_size,
    .get_pointer_size = give_pointer_size,
    .get_section_count = give_section_count,
    .load_section = give_section,
};
#endif

struct error *dwarf_object_error(const struct dwarf_object *object, Dwarf_Error problem)
{
    struct error *error = error_new(ERROR_FAILED, "its DWARF is damaged (%s); fetch the file again",
                                    problem ? dwarf_errmsg(problem) : "a section is missing");
    if (problem)
        dwarf_dealloc_error(object->handle, problem);
    return error;
}

struct error *dwarf_object_open(struct dwarf_object *object)
{
    /* Tracking each allocation would double the time of a scan. */
    dwarf_set_de_alloc_flag(0);
    object->access = (__typeof__(object->access)){object, &methods};
    object->handle = NULL;
    Dwarf_Error problem = NULL;
    int status =
        dwarf_object_init_b(&object->access, NULL, NULL, DW_GROUPNUMBER_ANY, &object->handle, &problem);
    return status == DW_DLV_OK ? NULL : dwarf_object_error(object, problem);
}

void dwarf_object_close(struct dwarf_object *object)
{
    if (object->handle)
        FINISH(TAKE(object->handle));
}
