/* Which classes and fields sit on dirty and hot cards. */
#pragma once

#include "inspect/model/card_fields.h"
#include "inspect/model/snapshot.h"
#include "inspect/objects/objects.h"

/* Looks at the objects of `set` on the cards of the snapshot's detail. The result lives as long as `objects`.
 */
MUST_CHECK struct error *card_fields_find(struct objects *objects, const struct bitmap *set,
                                          const struct snapshot *snapshot, struct progress *progress,
                                          struct card_fields *fields);
