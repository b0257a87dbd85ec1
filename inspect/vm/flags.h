/* The JVM's -XX flags, copied once. */
#pragma once

#include "inspect/model/flag.h"
#include "inspect/target/reader.h"

MUST_CHECK struct error *flags_read(struct target *target, struct layout *layout, struct arena *arena,
                                    struct flag_table *table);
