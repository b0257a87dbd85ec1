#include "inspect/model/owners.h"

const char *owner_kind_name(enum owner_kind kind)
{
    static const char *const names[] = {"static", "thread", "stack", "other"};
    return names[kind];
}

const char *const *object_path_texts(const struct object_path *path, struct arena *arena)
{
    const char **texts = ARENA_NEW(arena, const char *, path->count + 1);
    for (size_t i = 0; texts && i < path->count; i++) {
        const struct path_step *step = &path->steps[i];
        const char *repeats = step->repeats > 1
                                  ? arena_printf(arena, " (%s references)", format_count(step->repeats).text)
                                  : "";
        texts[i] = arena_printf(arena, "%s%s -> %s", step->reference, repeats, step->class_name);
    }
    return texts;
}
