/* zstd, lz4, xz, gzip and zlib as streams, with bounded memory. Concatenated frames are one stream. */
#pragma once

#include "symbols/base/stream.h"

struct codec;

/* By the first bytes; NULL if they are not compressed in a way that we know. */
const struct codec *codec_detect(struct bytes head);
MUST_CHECK struct error *stream_push_decoder(struct stream **stream, const struct codec *codec);
