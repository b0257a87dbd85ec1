#include "inspect/diagnose/inquiry.h"

#include "inspect/objects/walk.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_BLAMED = 3,
    LEAST_BLAMED_PERCENT = 10, /* of the largest owner's bytes */
};

struct error *inquiry_replay(struct inquiry *inquiry, struct replay_request request, struct replay **replay)
{
    request.cycle = CYCLE_FULL;
    request.last_resort = true;
    if (inquiry->request.class)
        request.allocate = inquiry->request.length << inquiry->request.class->element_shift;
    struct marking_cache *cache = request.without.count ? NULL : &inquiry->markings;
    return notes_absorb(inquiry->input->crew.notes, "checking by replay",
                        replay_run(inquiry->input, &request, cache, replay));
}

/* Only a static field's name has no space in it. */
static bool shares_with_a_field(const struct owner *owner)
{
    return owner->shared_with && !strchr(owner->shared_with, ' ');
}

struct error *inquiry_replay_without(struct inquiry *inquiry, const struct owner *owner,
                                     struct replay **replay)
{
    AUTO_VECTOR struct nulled_fields fields = {0};
    if (!inquiry->collected || owner->kind != OWNER_STATIC ||
        !succeeded(nulled_fields_add(inquiry->objects, owner->name, &fields)) ||
        (shares_with_a_field(owner) &&
         !succeeded(nulled_fields_add(inquiry->objects, owner->shared_with, &fields))))
        return NULL;
    return inquiry_replay(inquiry, (struct replay_request){.without = fields}, replay);
}

static const char *field_alone(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

const char *inquiry_fields_text(const struct inquiry *inquiry, const struct owner *owner)
{
    return shares_with_a_field(owner)
               ? arena_printf(inquiry->diagnosis->arena, "%s and %s", field_alone(owner->name),
                              field_alone(owner->shared_with))
               : field_alone(owner->name);
}

void inquiry_blame(struct inquiry *inquiry, const struct owner_list *owners)
{
    struct owner_list *blamed = &inquiry->diagnosis->owners;
    *blamed = *owners;
    blamed->count = 0;
    while (blamed->count < min_u64(owners->count, MOST_BLAMED) &&
           at_least_percent(owners->owners[blamed->count].retained, owners->owners[0].retained,
                            LEAST_BLAMED_PERCENT))
        blamed->count++;
}

struct error *inquiry_blame_largest(struct inquiry *inquiry)
{
    const struct owner_list *owners = NULL;
    TRY(ownership_owners(inquiry->ownership, &owners));
    inquiry_blame(inquiry, owners);
    return NULL;
}

struct object inquiry_largest_array(const struct inquiry *inquiry, const struct java_class *class,
                                    uint64_t below)
{
    const struct objects *objects = inquiry->objects;
    struct object largest = {0};
    for (size_t i = 0; i < objects->image.span_count; i++) {
        struct object_scan scan =
            scan_span(objects, &ownership_marking(inquiry->ownership)->live, &objects->image.spans[i]);
        for (struct object object; scan_next(&scan, &object);)
            if (object.size > largest.size && object.size < below &&
                (class ? object.class == class : class_is_array(object.class)))
                largest = object;
    }
    return largest;
}

const char *inquiry_request_text(const struct inquiry *inquiry)
{
    const struct failed_request *request = &inquiry->request;
    const char *name = request->class->name;
    size_t element = strcspn(name, "[");
    const char *inner = name + element + strnlen(name + element, strlen("[]"));
    return arena_printf(inquiry->diagnosis->arena, "%.*s[%" PRIu64 "]%s, %s", (int)element, name,
                        request->length, inner, format_bytes(request->bytes).text);
}
