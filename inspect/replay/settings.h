/* --set: a copy of the JVM's flags with other values for those that steer a cycle. */
#pragma once

#include "inspect/replay/strategy.h"

/* A flag or value that the cycle cannot use is a usage error that says what it can. */
MUST_CHECK struct error *settings_apply(const struct strategy *strategy, const struct flag_table *jvm_flags,
                                        const struct replay_request *request, struct arena *arena,
                                        struct flag_table *flags);

/* Lists in the replay the flags that its cycle obeys. */
MUST_CHECK struct error *settings_list(const struct strategy *strategy, const struct flag_table *jvm_flags,
                                       const struct flag_table *flags, struct replay *replay);
