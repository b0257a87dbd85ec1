/*
 * The build-time program that writes the command table into the man page and the completions. Each
 * function prints, on stdout, the part that stands for the marker line of its template.
 */
#pragma once

#include "cmd/command.h"

void print_man_commands(void);
void print_bash_commands(void);
void print_zsh_commands(void);

/* Visits a command's own options, then those of its groups. */
void visit_options(const struct command *command, void (*visit)(const struct option_spec *option));

/* What can be completed for an option's argument or an operand. */
enum completion {
    COMPLETE_NOTHING,
    COMPLETE_CHOICE,
    COMPLETE_FILE,
    COMPLETE_DIRECTORY,
    COMPLETE_TARGET,
};

/* `word` is as in the table: "TARGET", "DIR", "text|json". */
enum completion completion_of(const char *word, size_t length);
