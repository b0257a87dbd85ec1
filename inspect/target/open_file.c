/* From a file's name to a core that can be mapped. */
#include "inspect/target/core.h"
#include "inspect/target/file_kind.h"
#include "symbols/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

struct error *target_open_file(const char *path, const struct target_options *options, struct notes *notes,
                               struct target **target)
{
    AUTO(target) *made = target_create(options, notes);
    if (!made)
        return error_no_memory();
    const char *name = made->facts.name = arena_sanitized(made->arena, path, strlen(path));
    made->facts.root = made->options.sysroot;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    uint8_t head[FILE_HEAD_BYTES];
    ssize_t length = fd < 0 ? -1 : pread(fd, head, sizeof head, 0);
    if (length < 0)
        return error_system(errno, "cannot open %s", name);
    TRY(require_core(name, head, (size_t)length));
    TRY(core_open(made, fd));
    *target = TAKE(made);
    return NULL;
}
