#include "symbols/profile_writer.h"

#include "symbols/debug_file.h"
#include "symbols/debug_symbols.h"
#include "symbols/dwarf/facts.h"
#include "symbols/profile.h"
#include "symbols/profiles/profile_texts.h"

#include <inttypes.h>
#include <string.h>

enum {
    OLDEST_FEATURE = 8,
    NAMES_COLUMN = 64,
};

struct writer {
    const struct catalog *types;
    struct arena *arena;
    unsigned feature;
    FILE *out;
};

static bool is_repeated(const struct profile_rows *rows, const struct profile_row *row)
{
    for (const struct profile_row *earlier = rows->items; earlier < row; earlier++) {
        if (earlier->kind == row->kind && strcmp(earlier->names[0], row->names[0]) == 0)
            return true;
    }
    return false;
}

static void write_row(const struct writer *writer, const struct profile_row *row, bool is_current)
{
    const char *names = row->names[0];
    for (size_t i = 1; i < MAX_ALIASES && row->names[i]; i++)
        names = arena_printf(writer->arena, "%s|%s", names, row->names[i]);
    const char *kind = row->is_trait ? "trait" : fact_kind_name(row->kind);
    struct fact fact = {.value = (uint64_t)row->value, .size = row->width};
    bool found = !row->is_trait && catalog_find_aliased_fact(writer->types, row->kind, row->names, &fact);
    if (!found && !is_current)
        return;

    if (!found && !row->is_trait) {
        fprintf(writer->out, "# not in this build's DWARF: %s %s\n", kind, names);
        return;
    }
    char width = row->kind == FACT_FIELD ? (char)('0' + fact_read_width(&fact)) : ' ';
    fprintf(writer->out, "%-8s %-*s %c %" PRId64 "%s\n", kind, NAMES_COLUMN, names, width,
            (int64_t)fact.value, row->is_trait ? "  # copied: DWARF cannot tell" : "");
}

/* The rows of the nearest release come first; those of older ones are tried too, as names do come back. */
static struct error *write_table(const struct writer *writer, const struct profile_text *profile)
{
    AUTO_VECTOR struct profile_rows rows = {0};
    size_t current = 0;
    for (unsigned feature = writer->feature; feature >= OLDEST_FEATURE; feature--) {
        struct profile_subject subject = {.feature = feature, .architecture = "x86_64"};
        TRY(profile_parse(profile->name, profile->text, &subject, writer->arena, &rows));
        current = current ? current : rows.count;
    }
    if (rows.count > 0)
        fprintf(writer->out, "\n# %s\njdk %u\n", profile->name, writer->feature);
    for (size_t i = 0; i < rows.count; i++) {
        if (!is_repeated(&rows, &rows.items[i]))
            write_row(writer, &rows.items[i], i < current);
    }
    return arena_status(writer->arena);
}

struct error *profile_write(const char *debug_file, unsigned feature, const struct layout_options *options,
                            FILE *out)
{
    AUTO(elf_file) *file = NULL;
    TRY(debug_file_open(debug_file, &file));
    AUTO(catalog) *types = NULL;
    TRY(debug_types_read(file, options, &types));
    struct catalog_type heap;
    if (!catalog_find_type(types, "CollectedHeap", &heap))
        return error_new(ERROR_FAILED, "%s does not describe a HotSpot JVM; name the debug file of libjvm.so",
                         debug_file);
    AUTO(arena) *arena = arena_create();
    if (!arena)
        return error_no_memory();

    struct build_id id = elf_file_build_id(file);
    uint16_t machine = load_u16(elf_file_bytes(file, offsetof(Elf64_Ehdr, e_machine), sizeof machine));
    fprintf(out, "# From the DWARF of the libjvm.so whose build-id is %s.\narch %s\n",
            build_id_format(&id).text, machine == EM_AARCH64 ? "aarch64" : "x86_64");
    struct writer writer = {types, arena, feature, out};
    for (const struct profile_text *profile = builtin_profiles; profile->name; profile++)
        TRY(write_table(&writer, profile));
    return NULL;
}
