#include "cmd/source.h"

#include "cmd/recorded_source.h"
#include "symbols/base/parse.h"

#include <string.h>

static bool names_a_file(const char *operand)
{
    return !*operand || operand[strspn(operand, "0123456789")] != '\0';
}

static bool names_a_recording(const char *operand)
{
    return names_a_file(operand) && recording_recognise(operand);
}

static struct error *open_target(struct invocation *invocation, const char *operand, struct target **target)
{
    if (names_a_file(operand))
        return target_open_file(operand, &invocation->target, &invocation->notes, target);
    uint64_t pid = 0;
    if (!succeeded(parse_count(operand, &pid)) || pid == 0 || pid > INT32_MAX)
        return error_new(ERROR_FAILED,
                         "there is no process %s; 'gcatlas ps' lists the running JVMs, and ./%s names a file",
                         operand, operand);
    return target_open_process((pid_t)pid, &invocation->target, &invocation->notes, target);
}

struct error *source_open(struct invocation *invocation, const char *operand, struct source **source)
{
    if (names_a_recording(operand))
        return error_new(ERROR_FAILED,
                         "%s is a recording, which holds only regions, card counts and metaspace totals; "
                         "'%s' needs a live JVM or a core",
                         operand, invocation->command->name);
    AUTO(source) *opened = calloc(1, sizeof *opened);
    if (!opened)
        return error_no_memory();
    TRY(open_target(invocation, operand, &opened->target));
    if (option_given(invocation, "frame"))
        notes_warn(&invocation->notes, "--frame does not apply to %s, which is no recording", operand);
    struct layout_options options = invocation->layout;
    options.sysroot = target_facts(opened->target)->root;
    TRY(jvm_open(opened->target, &options, &invocation->notes, &opened->jvm));
    TRY(inspector_create(opened->jvm, &opened->inspector));
    *source = TAKE(opened);
    return NULL;
}

struct error *source_open_any(struct invocation *invocation, const char *operand, struct source **source)
{
    if (!names_a_recording(operand))
        return source_open(invocation, operand, source);
    AUTO(source) *opened = calloc(1, sizeof *opened);
    if (!opened)
        return error_no_memory();
    TRY(recorded_source_open(invocation, operand, opened));
    *source = TAKE(opened);
    return NULL;
}

void source_close(struct source *source)
{
    if (!source)
        return;
    recording_close(source->recording);
    jvm_close(source->jvm);
    if (source->target)
        target_close(source->target);
    free(source);
}

struct capture_request source_request(const struct invocation *invocation, unsigned parts)
{
    return (struct capture_request){
        .parts = parts, .no_pause = invocation->no_pause, .max_pause_ms = invocation->max_pause_ms};
}

/* That a collector has no policy is an answer, unlike a policy that could not be read. */
static void explain_no_policy(const struct jvm *jvm, struct snapshot *snapshot)
{
    const struct collector *collector = collector_detect(jvm);
    if (!collector || collector->read_policy ||
        !(snapshot->policy = ARENA_NEW(snapshot->arena, struct sheet, 1)))
        return;
    snapshot->policy->arena = snapshot->arena;
    sheet_entry(snapshot->policy, "policy", NULL, value_none());
    sheet_line(snapshot->policy, PAINT_PLAIN,
               "This JVM runs %s, which has no policy to show; `gcatlas regions` shows its heap.",
               collector->title);
}

struct error *source_capture(struct source *source, const struct capture_request *request,
                             struct snapshot **snapshot)
{
    if (source->recording)
        return recorded_source_capture(source, request->parts, snapshot);
    TRY(inspector_capture(source->inspector, request, snapshot));
    if (request->parts & PART_POLICY)
        explain_no_policy(source->jvm, *snapshot);
    return NULL;
}

struct error *run_snapshot_report(struct invocation *invocation, unsigned parts, sheet_builder *build)
{
    AUTO(source) *source = NULL;
    AUTO(snapshot) *snapshot = NULL;
    TRY(source_open_any(invocation, invocation->operands[0], &source));
    struct capture_request request = source_request(invocation, parts);
    TRY(source_capture(source, &request, &snapshot));
    struct sheet sheet = {.arena = snapshot->arena};
    if (source->recording)
        recorded_source_describe(source, &sheet);
    /* cppcheck-suppress returnDanglingLifetime ; it takes the call for an initialiser */
    TRY(build(invocation, snapshot, &sheet));
    return invocation_print(invocation, snapshot, &sheet);
}
