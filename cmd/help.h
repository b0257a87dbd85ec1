/* --help, from the command table. */
#pragma once

#include "cmd/command.h"

#include <stdio.h>

void help_print_overview(FILE *out);
void help_print_command(const struct command *command, FILE *out);
