/* One snapshot packed into bytes, as docs/formats/recording.md describes: regions, cards and metaspace
 * totals. */
#pragma once

#include "inspect/model/history.h"

/* The caller frees the frame's bytes. */
MUST_CHECK struct error *frame_pack(const struct snapshot *snapshot, struct frame *frame);
/* Fills the frame's point from its bytes, which is quick; false if they are damaged. */
bool frame_read_point(struct frame *frame);
/* The bytes are not trusted: the result keeps every promise that the model's headers make. */
MUST_CHECK struct error *frame_unpack(const struct frame *frame, struct snapshot **snapshot);
