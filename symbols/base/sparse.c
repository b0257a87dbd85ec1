#include "symbols/base/sparse.h"

#include <errno.h>
#include <string.h>

enum {
    /* Smaller holes save little, and cost a write and an extent each. */
    HOLE_BYTES = 1 << 14
};

bool is_all_zero(const uint8_t *bytes, size_t size)
{
    return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static bool write_whole(int fd, uint64_t offset, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t length = TEMP_FAILURE_RETRY(pwrite(fd, bytes + done, size - done, (off_t)(offset + done)));
        if (length < 0)
            return false;
        done += (size_t)length;
    }
    return true;
}

bool write_sparsely(int fd, uint64_t offset, const uint8_t *bytes, size_t size)
{
    size_t pending = 0;
    for (size_t at = 0; at < size; at += HOLE_BYTES) {
        size_t block = min_u64(HOLE_BYTES, size - at);
        if (!is_all_zero(bytes + at, block))
            continue;
        if (!write_whole(fd, offset + pending, bytes + pending, at - pending))
            return false;
        pending = at + block;
    }
    return write_whole(fd, offset + pending, bytes + pending, size - pending);
}
