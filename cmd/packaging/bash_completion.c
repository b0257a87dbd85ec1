#include "cmd/packaging/generate.h"

#include <stdio.h>
#include <string.h>

/* Prints the value that the template's _gcatlas_offer takes. */
static void print_offer(const char *word, size_t length)
{
    static const char *const offers[] = {
        [COMPLETE_NOTHING] = ":nothing",
        [COMPLETE_FILE] = ":file",
        [COMPLETE_DIRECTORY] = ":directory",
        [COMPLETE_TARGET] = ":target",
    };
    enum completion completion = completion_of(word, length);
    if (completion == COMPLETE_CHOICE)
        printf("'%.*s'", (int)length, word);
    else
        printf("'%s'", offers[completion]);
}

static void print_argument(const struct option_spec *option)
{
    if (option->argument)
        print_offer(option->argument, strlen(option->argument));
    else
        fputs("''", stdout);
}

static void print_option(const struct option_spec *option)
{
    printf("\n            [--%s]=", option->name);
    print_argument(option);
    if (option->letter) {
        printf(" [-%c]=", option->letter);
        print_argument(option);
    }
}

static void print_command(const struct command *command)
{
    printf("    %s)\n        operands=(", command->name);
    for (const char *word = command->operands; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        putchar(' ');
        print_offer(word, length);
        word += length;
    }
    fputs(" )\n        options=(", stdout);
    visit_options(command, print_option);
    puts("\n        )\n        ;;");
}

void print_bash_commands(void)
{
    fputs("    commands='", stdout);
    for (const struct command *const *command = commands; *command; command++)
        printf("%s%s", command == commands ? "" : "|", (*command)->name);
    puts("'\n    case $1 in");
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
    puts("    *) return 1 ;;\n    esac");
}
