/* Splits a command line into its command, options and operands, by the command table. */
#pragma once

#include "cmd/invocation.h"

enum request {
    REQUEST_RUN,
    REQUEST_HELP, /* for the invocation's command, or for the program if that is NULL */
    REQUEST_VERSION,
};

/* `arguments` are those after the program's name. Choices and operand counts are checked here. */
MUST_CHECK struct error *arguments_parse(char *const *arguments, size_t count, struct invocation *invocation,
                                         enum request *request);
