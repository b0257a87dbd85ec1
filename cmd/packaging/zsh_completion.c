#include "cmd/packaging/generate.h"

#include <stdio.h>
#include <string.h>

/* For use inside single quotes, where zsh's completion functions give `special` a meaning. */
static void print_escaped(const char *text, const char *special)
{
    for (const char *c = text; *c; c++) {
        if (*c == '\'')
            fputs("'\\''", stdout);
        else if (strchr(special, *c))
            printf("\\%c", *c);
        else
            putchar(*c == '\n' ? ' ' : *c);
    }
}

/* The ":message:action" of an _arguments specification. */
static void print_action(const char *word, size_t length)
{
    static const char *const actions[] = {
        [COMPLETE_NOTHING] = " ",
        [COMPLETE_FILE] = "_files",
        [COMPLETE_DIRECTORY] = "_files -/",
        [COMPLETE_TARGET] = "_gcatlas_targets",
    };
    enum completion completion = completion_of(word, length);
    if (completion != COMPLETE_CHOICE) {
        printf(":%.*s:%s", (int)length, word, actions[completion]);
        return;
    }
    fputs(":choice:(", stdout);
    for (size_t i = 0; i < length; i++)
        putchar(word[i] == '|' ? ' ' : word[i]);
    putchar(')');
}

static void print_help_and_argument(const struct option_spec *option)
{
    putchar('[');
    print_escaped(option->help, "[]\\");
    putchar(']');
    if (option->argument)
        print_action(option->argument, strlen(option->argument));
    puts("'");
}

/* The table does not say which options may be repeated, so all are offered again. */
static void print_option(const struct option_spec *option)
{
    printf("            '*--%s%s", option->name, option->argument ? "=" : "");
    print_help_and_argument(option);
    if (option->letter) {
        printf("            '*-%c", option->letter);
        print_help_and_argument(option);
    }
}

static void print_command(const struct command *command)
{
    printf("    %s)\n        specifications=(\n", command->name);
    visit_options(command, print_option);
    for (const char *word = command->operands; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        fputs("            '", stdout);
        print_action(word, length);
        puts("'");
        word += length;
    }
    puts("        )\n        ;;");
}

void print_zsh_commands(void)
{
    puts("    subcommands=(");
    for (const struct command *const *command = commands; *command; command++) {
        printf("        '%s:", (*command)->name);
        print_escaped((*command)->summary, "\\");
        puts("'");
    }
    puts("    )\n    case $1 in");
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
    puts("    *) return 1 ;;\n    esac");
}
