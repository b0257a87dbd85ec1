/* Brings a heap's bytes within reach: by mapping a core, or by copying a live JVM. */
#pragma once

#include "inspect/objects/objects.h"
#include "symbols/base/memory_limit.h"

struct image_loader {
    struct memory_limit limit;
    unsigned threads;
    struct mapping prepared; /* for a live JVM; the objects own it */
};

/* Refuses if a copy of so many bytes, and the work on it, would pass the limit. */
MUST_CHECK struct error *image_loader_check_room(const struct image_loader *loader, uint64_t bytes);
double image_copy_estimate_ms(uint64_t bytes);

/* Gets memory ready for the `used` bytes of a live heap: page faults would triple the pause. */
MUST_CHECK struct error *image_loader_prepare(struct image_loader *loader, struct objects *objects,
                                              uint64_t used, uint64_t committed);

/* Fills the image from the spans of the objects' space. What cannot be read is noted as missing. */
MUST_CHECK struct error *image_load(const struct image_loader *loader, struct objects *objects,
                                    struct notes *notes);
