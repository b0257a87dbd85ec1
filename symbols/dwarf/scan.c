#include "symbols/dwarf/scan.h"

#include "symbols/dwarf/members.h"

#include <string.h>

#define LENGTH_IS_64_BITS UINT32_MAX

struct scan {
    struct die_source source;
    struct scope_walk walk;
    struct progress *progress;
};

static void release_object(struct dwarf_object *object)
{
    dwarf_object_close(object);
    ARRAY_EACH(section, object->sections)
        free(section->bytes);
}

static void scan_release(struct scan *scan)
{
    release_object(&scan->source.main);
    release_object(&scan->source.shared);
    error_destroy(scan->source.failure);
    vector_free(&scan->walk.seen);
    vector_free(&scan->walk.pending);
    if (scan->walk.builder)
        builder_destroy(scan->walk.builder);
}

static struct error *load_sections(const struct elf_file *file, enum debug_section first,
                                   struct dwarf_object *object)
{
    for (enum debug_section section = first; section < SECTION_COUNT; section++)
        TRY(section_load(file, debug_section_name(section), &object->sections[section]));
    return NULL;
}

static void walk_units(struct scan *scan, bool is_shared)
{
    struct die_source *source = &scan->source;
    uint64_t previous = UNKNOWN;
    for (AUTO_DIE unit = die_next_unit(source, is_shared); unit.handle;
         die_replace(&unit, die_next_unit(source, is_shared))) {
        uint64_t position = die_position(&unit);
        if (!progress_advance(scan->progress, previous == UNKNOWN ? 0 : position - previous))
            break;
        previous = position;
        walk_unit(&scan->walk, &unit);
    }
}

static struct error *read_open_units(struct scan *scan)
{
    scan->walk.seen.count = 0;
    walk_units(scan, true);
    walk_units(scan, false);
    read_pending_types(&scan->walk);
    dwarf_object_close(&scan->source.main);
    return TAKE(scan->source.failure);
}

static struct error *read_next_unit(struct section_stream *stream, struct section_data *unit)
{
    uint8_t header[sizeof(uint32_t) + sizeof(uint64_t)];
    size_t header_size = sizeof(uint32_t);
    TRY(section_read(stream, header, header_size));
    uint64_t length = load_u32(header);
    if (length == LENGTH_IS_64_BITS) {
        TRY(section_read(stream, header + header_size, sizeof(uint64_t)));
        length = load_u64(header + header_size);
        header_size = sizeof header;
    }
    if (length == 0 || length > section_remaining(stream))
        return error_new(ERROR_FAILED,
                         "its DWARF is damaged (a unit has no valid length); fetch the file again");

    free(unit->bytes);
    unit->size = header_size + length;
    unit->bytes = malloc(unit->size);
    if (!unit->bytes)
        return error_no_memory();
    memcpy(unit->bytes, header, header_size);
    return section_read(stream, unit->bytes + header_size, length);
}

/* Shows libdwarf each unit as if it were the whole section, which it would otherwise inflate at once. */
static struct error *scan_unit_by_unit(struct scan *scan, const struct elf_file *file)
{
    struct dwarf_object *object = &scan->source.main;
    AUTO(section_stream) *stream = NULL;
    TRY(section_open(file, debug_section_name(SECTION_INFO), &stream));
    TRY(load_sections(file, SECTION_INFO + 1, object));
    progress_begin(scan->progress, "reading debug symbols", stream ? section_remaining(stream) : 0);
    while (stream && section_remaining(stream) > 0) {
        TRY(read_next_unit(stream, &object->sections[SECTION_INFO]));
        TRY(dwarf_object_open(object));
        TRY(read_open_units(scan));
        if (!progress_advance(scan->progress, object->sections[SECTION_INFO].size))
            break;
    }
    return NULL;
}

static struct error *scan_whole(struct scan *scan, const struct elf_file *file, const struct elf_file *shared)
{
    struct die_source *source = &scan->source;
    progress_begin(scan->progress, "unpacking debug symbols", 0);
    TRY(load_sections(file, SECTION_INFO, &source->main));
    TRY(dwarf_object_open(&source->main));
    if (shared) {
        TRY(error_wrap(load_sections(shared, SECTION_INFO, &source->shared), "%s", elf_file_name(shared)));
        TRY(error_wrap(dwarf_object_open(&source->shared), "%s", elf_file_name(shared)));
        Dwarf_Error problem = NULL;
        if (dwarf_set_tied_dbg(source->main.handle, source->shared.handle, &problem) != DW_DLV_OK)
            return dwarf_object_error(&source->main, problem);
    }
    progress_begin(scan->progress, "reading debug symbols",
                   source->main.sections[SECTION_INFO].size + source->shared.sections[SECTION_INFO].size);
    return read_open_units(scan);
}

static struct error *scan_file(const struct elf_file *file, const struct elf_file *shared,
                               struct progress *progress, bool *needs_whole, struct catalog **catalog)
{
    __attribute__((cleanup(scan_release))) struct scan scan = {
        .source.is_one_unit = !*needs_whole,
        .walk.builder = builder_create(),
        .progress = progress,
    };
    scan.walk.source = &scan.source;
    if (!scan.walk.builder)
        return error_no_memory();
    AUTO(error) *error = *needs_whole ? scan_whole(&scan, file, shared) : scan_unit_by_unit(&scan, file);
    *needs_whole = scan.source.needs_other_units;
    TRY(progress_end(progress));
    TRY(TAKE(error));
    return builder_finish(scan.walk.builder, catalog);
}

struct error *dwarf_scan(const struct elf_file *file, const struct elf_file *shared,
                         struct progress *progress, struct catalog **catalog)
{
    bool needs_whole = shared != NULL;
    struct error *error = scan_file(file, shared, progress, &needs_whole, catalog);
    if (!error || !needs_whole || error_is_fatal(error))
        return error;
    error_destroy(error);
    return scan_file(file, shared, progress, &needs_whole, catalog);
}
