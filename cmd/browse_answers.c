#include "cmd/browse_answers.h"

struct error *browse_answer(void *context, const struct question *question, struct progress *progress,
                            struct answer *answer)
{
    struct browse_session *session = context;
    struct invocation invocation = *session->invocation;
    invocation.progress = progress;
    if (!session->contents)
        TRY(source_capture_contents(&invocation, session->source, PART_ALL, ROOTS_ALWAYS,
                                    &session->contents));
    answer->snapshot = session->contents->snapshot;
    notes_merge(&answer->notes, &answer->snapshot->notes);
    return error_new(ERROR_FAILED, "question %d cannot be answered", question->kind);
}

void browse_forget(void *context)
{
    struct browse_session *session = context;
    if (session->contents)
        heap_contents_destroy(TAKE(session->contents));
}
