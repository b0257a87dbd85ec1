/* Bytes read once from start to end through a buffer. Streams stack: a decoder is a stream over another. */
#pragma once

#include "symbols/base/error.h"

enum {
    STREAM_BUFFER_BYTES = 1 << 18
};

struct stream;

struct stream_kind {
    /* Gives up to `size` bytes; 0 of them only at the end. */
    struct error *(*produce)(struct stream *stream, uint8_t *buffer, size_t size, size_t *length);
    void (*release)(void *state); /* may be NULL */
};

struct stream {
    const struct stream_kind *kind;
    struct stream *source; /* owned; NULL at the bottom */
    void *state;           /* zeroed at first, and freed with the stream */
    /* Bad input is not an error: the stream ends early, and what it gave until then may still be of use. */
    bool is_cut;
    const char *damage; /* a literal, or NULL */
    uint64_t consumed;
    bool ended;
    size_t start, end;
    uint8_t buffer[STREAM_BUFFER_BYTES];
};

/* Puts a new stream on top of `*stream`, which may be NULL. */
MUST_CHECK struct error *stream_push(struct stream **stream, const struct stream_kind *kind,
                                     size_t state_size);
/* Borrows `fd`, and reads on from its position. */
MUST_CHECK struct error *stream_open(int fd, struct stream **stream);
void stream_close(struct stream *stream);
DEFINE_CLEANUP(stream, stream_close)

/* The next bytes, left unconsumed: at least `wanted` (up to the buffer's size) unless the stream ends first.
 */
MUST_CHECK struct error *stream_peek(struct stream *stream, size_t wanted, struct bytes *bytes);
void stream_consume(struct stream *stream, size_t size);

bool bytes_start_with(struct bytes bytes, const char *prefix);
