#include "cmd/command.h"

extern const struct command report_command;
extern const struct command regions_command;

const struct command *const commands[] = {
    &report_command,
    &regions_command,
    NULL,
};
