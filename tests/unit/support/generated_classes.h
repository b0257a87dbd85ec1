/* The object format, classes and loaders of a generated heap. Reference fields are named ref0, ref1... */
#pragma once

#include "inspect/objects/objects.h"

/* Class indexes. */
enum {
    GENERATED_OBJECT,
    GENERATED_NODE,
    GENERATED_WIDE,
    GENERATED_BYTES,
    GENERATED_LONGS,
    GENERATED_ELEMENTS,
    GENERATED_MIRROR,
    GENERATED_LOADER,
    GENERATED_SOFT,
    GENERATED_WEAK,
    GENERATED_FINAL,
    GENERATED_PHANTOM,
    GENERATED_FIRST_PLUGIN, /* each has a loader of its own */
    GENERATED_PLUGINS = 4,
    GENERATED_CLASSES = GENERATED_FIRST_PLUGIN + GENERATED_PLUGINS,
};

/* Leaves the mirrors, holders and handles to whoever places the objects. */
MUST_CHECK struct error *generated_classes_create(uint64_t seed, uint64_t heap_base, struct objects *objects);
