#include "inspect/model/diagnosis.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"unknown",         "healthy",     "heap-full", "fragmentation",
                                        "humongous-waste", "loader-leak", "stuck"};
    return names[verdict];
}

void diagnosis_conclude(struct diagnosis *diagnosis, enum verdict verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnosis->verdict = verdict;
    diagnosis->summary = arena_vprintf(diagnosis->arena, format, arguments);
    va_end(arguments);
}

static void add_sentence(struct sentences *sentences, const char *text)
{
    if (sentences->count < MAX_SENTENCES)
        sentences->items[sentences->count++] = text;
}

void diagnosis_observe(struct diagnosis *diagnosis, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_sentence(&diagnosis->evidence, arena_vprintf(diagnosis->arena, format, arguments));
    va_end(arguments);
}

void diagnosis_advise(struct diagnosis *diagnosis, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_sentence(&diagnosis->advice, arena_vprintf(diagnosis->arena, format, arguments));
    va_end(arguments);
}
