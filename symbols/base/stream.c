#include "symbols/base/stream.h"

#include <errno.h>
#include <string.h>

struct error *stream_push(struct stream **stream, const struct stream_kind *kind, size_t state_size)
{
    AUTO_FREE struct stream *top = calloc(1, sizeof *top);
    if (!top || !(top->state = calloc(1, state_size)))
        return error_no_memory();
    top->kind = kind;
    top->source = *stream;
    *stream = TAKE(top);
    return NULL;
}

static struct error *read_descriptor(struct stream *stream, uint8_t *buffer, size_t size, size_t *length)
{
    ssize_t result = TEMP_FAILURE_RETRY(read(*(const int *)stream->state, buffer, size));
    if (result < 0)
        return error_system(errno, "cannot read");
    *length = (size_t)result;
    return NULL;
}

struct error *stream_open(int fd, struct stream **stream)
{
    static const struct stream_kind descriptor = {read_descriptor, NULL};
    *stream = NULL;
    TRY(stream_push(stream, &descriptor, sizeof fd));
    *(int *)(*stream)->state = fd;
    return NULL;
}

void stream_close(struct stream *stream)
{
    while (stream) {
        struct stream *source = stream->source;
        if (stream->kind->release)
            stream->kind->release(stream->state);
        free(stream->state);
        free(stream);
        stream = source;
    }
}

struct error *stream_peek(struct stream *stream, size_t wanted, struct bytes *bytes)
{
    wanted = min_u64(wanted, sizeof stream->buffer);
    if (stream->end - stream->start < wanted && !stream->ended) {
        memmove(stream->buffer, stream->buffer + stream->start, stream->end - stream->start);
        stream->end -= stream->start;
        stream->start = 0;
    }
    while (stream->end - stream->start < wanted && !stream->ended) {
        size_t length = 0;
        /* cppcheck-suppress returnDanglingLifetime ; the error does not refer to `length` */
        TRY(stream->kind->produce(stream, stream->buffer + stream->end, sizeof stream->buffer - stream->end,
                                  &length));
        stream->end += length;
        stream->ended = !length || stream->damage;
    }
    *bytes = (struct bytes){stream->buffer + stream->start, stream->end - stream->start};
    return NULL;
}

void stream_consume(struct stream *stream, size_t size)
{
    stream->start += size;
    stream->consumed += size;
}

bool bytes_start_with(struct bytes bytes, const char *prefix)
{
    return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}
