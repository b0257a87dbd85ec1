#include "symbols/base/notes.h"

#include <stdio.h>
#include <string.h>

static void add(struct notes *notes, const char *text)
{
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->warnings[i], text) == 0)
            return;
    if (notes->count < MAX_WARNINGS)
        notes->warnings[notes->count++] = arena_text(notes->arena, text);
}

PRINTF_LIKE(2, 0) static void add_formatted(struct notes *notes, const char *format, va_list arguments)
{
    char text[MAX_TEXT_BYTES];
    (void)vsnprintf(text, sizeof text, format, arguments);
    add(notes, text);
}

void notes_warn(struct notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(notes, format, arguments);
    va_end(arguments);
}

void notes_missing(struct notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(notes, format, arguments);
    va_end(arguments);
    notes->partial = true;
}

struct error *notes_absorb(struct notes *notes, const char *what, struct error *error)
{
    if (!error || error_is_fatal(error))
        return error;
    notes_missing(notes, "%s: %s", what, error->message);
    error_destroy(error);
    return NULL;
}

void notes_merge(struct notes *into, const struct notes *from)
{
    for (size_t i = 0; i < from->count; i++)
        add(into, from->warnings[i]);
    into->partial |= from->partial;
}
