/* All that differs between libdwarf 20210528 and 0.9 or later: opening sections that lie in memory. */
#pragma once

#include "symbols/dwarf/section.h"

#if __has_include(<libdwarf.h>)
#include <dwarf.h>
#include <libdwarf.h>
#else
#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>
#endif

enum debug_section {
    SECTION_NULL, /* libdwarf takes index 0 to mean "absent", as ELF does */
    SECTION_INFO,
    SECTION_ABBREV,
    SECTION_STR,
    SECTION_LINE_STR,
    SECTION_STR_OFFSETS,
    SECTION_ADDR,
    SECTION_COUNT,
};

const char *debug_section_name(enum debug_section section);

/* Must not move while it is open. */
struct dwarf_object {
    struct section_data sections[SECTION_COUNT];
    Dwarf_Debug handle;
#ifdef DW_LIBDWARF_VERSION_MAJOR
    Dwarf_Obj_Access_Interface_a access;
#else
    Dwarf_Obj_Access_Interface access;
#endif
};

/* Opens `handle` on the sections as they are now. The caller must release every DIE and attribute. */
MUST_CHECK struct error *dwarf_object_open(struct dwarf_object *object);
/* Leaves the sections alone. Harmless if it is not open. */
void dwarf_object_close(struct dwarf_object *object);
/* Consumes libdwarf's error. */
MUST_CHECK struct error *dwarf_object_error(const struct dwarf_object *object, Dwarf_Error problem);
