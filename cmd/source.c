#include "cmd/source.h"

#include "symbols/base/parse.h"

#include <string.h>

static struct error *open_target(struct invocation *invocation, const char *operand, struct target **target)
{
    if (!*operand || operand[strspn(operand, "0123456789")] != '\0')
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
    AUTO(source) *opened = calloc(1, sizeof *opened);
    if (!opened)
        return error_no_memory();
    TRY(open_target(invocation, operand, &opened->target));
    struct layout_options options = invocation->layout;
    options.sysroot = target_facts(opened->target)->root;
    TRY(jvm_open(opened->target, &options, &invocation->notes, &opened->jvm));
    TRY(inspector_create(opened->jvm, &opened->inspector));
    *source = TAKE(opened);
    return NULL;
}

void source_close(struct source *source)
{
    if (!source)
        return;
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

struct error *source_capture(struct source *source, const struct capture_request *request,
                             struct snapshot **snapshot)
{
    return inspector_capture(source->inspector, request, snapshot);
}

struct error *run_snapshot_report(struct invocation *invocation, unsigned parts, sheet_builder *build)
{
    AUTO(source) *source = NULL;
    AUTO(snapshot) *snapshot = NULL;
    TRY(source_open(invocation, invocation->operands[0], &source));
    struct capture_request request = source_request(invocation, parts);
    TRY(source_capture(source, &request, &snapshot));
    struct sheet sheet = {.arena = snapshot->arena};
    TRY(build(invocation, snapshot, &sheet));
    return invocation_print(invocation, snapshot, &sheet);
}
