#include "inspect/target/library_file.h"

#include "inspect/target/core.h"
#include "inspect/target/process.h"
#include "inspect/target/same_build.h"
#include "symbols/base/rooted_path.h"
#include "symbols/base/text.h"
#include "symbols/debuginfod.h"
#include "symbols/symbol_extract.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_BASES_TRIED = 1 << 18,
    MAX_SEARCH_DEPTH = 8,
    MAX_SEARCH_DIRECTORIES = 20000,
};

static const char *printable(struct target *target, const char *path)
{
    return arena_sanitized(target->arena, path, strnlen(path, PATH_MAX));
}

static bool find_base(struct target *target, const struct elf_file *file, struct file_search *search)
{
    if (search->first)
        return is_same_build(target, file, search->base = search->first->range.start);
    for (size_t i = 0; i < min_u64(target->table.segments.count, MAX_BASES_TRIED); i++)
        if (is_same_build(target, file, search->base = target->table.segments.items[i].range.start))
            return true;
    return false;
}

static void consider(struct target *target, struct elf_file *candidate, struct file_search *search)
{
    AUTO(elf_file) *file = candidate;
    if (find_base(target, file, search))
        search->file = TAKE(file);
    else if (!search->other_build)
        search->other_build = arena_text(target->arena, elf_file_name(file));
}

/* Takes over `descriptor`, which may be a failure with errno set. Gives why the file is of no use, or NULL.
 */
static const char *try_descriptor(struct target *target, int descriptor, const char *path,
                                  struct file_search *search)
{
    AUTO_CLOSE int fd = descriptor;
    if (fd < 0)
        return errno == ENOENT   ? "is not there"
               : errno == EINVAL ? "is not a regular file"
                                 : "cannot be opened";
    struct elf_file *file = NULL;
    if (!succeeded(elf_file_from_descriptor(fd, printable(target, path), &file)))
        return "is not a 64-bit library";
    consider(target, file, search);
    return NULL;
}

struct directory {
    const char *path;
    unsigned depth;
};

struct directory_queue {
    struct directory *items;
    size_t count, capacity;
};

static void queue_subdirectories(struct arena *arena, struct directory parent, struct directory_queue *queue)
{
    DIR *listing = parent.depth < MAX_SEARCH_DEPTH ? opendir(parent.path) : NULL;
    if (!listing)
        return;
    for (const struct dirent *entry; queue->count < MAX_SEARCH_DIRECTORIES && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.' || entry->d_type == DT_REG)
            continue;
        struct directory child = {arena_printf(arena, "%s/%s", parent.path, entry->d_name), parent.depth + 1};
        if (!succeeded(vector_push(queue, child)))
            break;
    }
    closedir(listing);
}

/* Breadth first, so that the usual lib/server is reached before the depths of a JDK's other folders. */
static void try_hint(struct target *target, const char *hint, struct file_search *search)
{
    try_descriptor(target, open_regular_file(hint), hint, search);
    AUTO(arena) *arena = arena_create();
    AUTO_VECTOR struct directory_queue queue = {0};
    if (!arena || !succeeded(vector_push(&queue, (struct directory){hint, 0})))
        return;
    for (size_t i = 0; i < queue.count && !search->file; i++) {
        const char *path = arena_printf(arena, "%s/%s", queue.items[i].path, search->soname);
        try_descriptor(target, open_regular_file(path), path, search);
        queue_subdirectories(arena, queue.items[i], &queue);
    }
}

static const char *recorded_path(struct target *target, const struct file_search *search)
{
    static const char deleted[] = " (deleted)";
    const char *path = search->first ? search->first->path : NULL;
    if (!path || !text_ends_with(path, deleted))
        return path;
    return arena_printf(target->arena, "%.*s", (int)min_u64(strlen(path) - strlen(deleted), PATH_MAX), path);
}

/* The very file that is mapped, even if it was deleted since. Only a privileged reader may open it. */
static void try_mapped_inode(struct target *target, const char *path, struct file_search *search)
{
    char link[96];
    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, target->process->task,
             search->first->range.start, search->first->range.end);
    try_descriptor(target, open_regular_file(link), path, search);
}

static void try_recorded_path(struct target *target, const char *path, struct file_search *search)
{
    const char *sysroot = target->options.sysroot;
    if (target->process)
        try_mapped_inode(target, path, search);
    if (!search->file && target->process)
        search->unusable = try_descriptor(target, open_inside_root(target->facts.root, path), path, search);
    if (!search->file && sysroot)
        search->unusable = try_descriptor(target, open_inside_root(sysroot, path), path, search);
    if (!search->file && !sysroot && !target->process)
        search->unusable = try_descriptor(target, open_regular_file(path), path, search);
}

static void try_saved_symbols(struct target *target, struct file_search *search)
{
    AUTO(error) *error = symbol_extract_open(target->core->saved_symbols, target->facts.name, &search->file);
    if (error)
        notes_warn(target->notes, "the symbols that this capture saved are not used: %s", error->message);
}

static void try_debuginfod(struct target *target, struct file_search *search)
{
    struct memory_source memory = target_memory(target);
    struct loaded_elf loaded = {0};
    struct elf_file *file = NULL;
    loaded_elf_read(&memory, search->first->range.start, &loaded);
    search->not_fetched = arena_reason(target->arena, debuginfod_fetch(&loaded.build_id, DEBUGINFOD_LIBRARY,
                                                                       target->options.progress, &file));
    if (file)
        consider(target, file, search);
}

void search_library_file(struct target *target, struct file_search *search)
{
    const char *hint = search->recorded_path_only ? NULL : target->options.library_hint;
    const char *path = recorded_path(target, search);
    if (hint)
        try_hint(target, hint, search);
    if (hint && !search->file && !search->other_build)
        notes_warn(target->notes, "--jdk %s is ignored: it holds no %s", printable(target, hint),
                   search->soname);
    bool is_ours = search->first && !search->recorded_path_only;
    if (!search->file && is_ours && target->core && target->core->saved_symbols.size)
        try_saved_symbols(target, search);
    if (!search->file && path)
        try_recorded_path(target, path, search);
    if (!search->file && is_ours && target->options.debuginfod)
        try_debuginfod(target, search);
    if (!search->file && !path && !search->recorded_path_only && target->options.sysroot)
        try_hint(target, target->options.sysroot, search);
}

const char *describe_file_problem(struct target *target, const struct file_search *search)
{
    const char *path = recorded_path(target, search);
    const char *cause = "the core does not say where it was";
    if (search->other_build)
        cause = arena_printf(target->arena, "%s is a different build", search->other_build);
    else if (path)
        cause = arena_printf(target->arena, "%s %s", printable(target, path),
                             search->unusable ? search->unusable : "is not there");
    if (search->not_fetched)
        cause = arena_printf(target->arena, "%s, and %s", cause, search->not_fetched);
    return arena_printf(target->arena, "%s; give the same build's %s with --jdk PATH%s", cause,
                        search->soname, target->core ? ", or the root that holds it with --sysroot DIR" : "");
}
