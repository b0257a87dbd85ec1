#include "cmd/packaging/generate.h"

#include <stdio.h>

static void print_escaped(const char *text)
{
    for (const char *c = text; *c; c++) {
        if (*c == '.' && (c == text || c[-1] == '\n'))
            fputs("\\&.", stdout); /* or the line would be a request */
        else if (*c == '\\')
            fputs("\\e", stdout);
        else if (*c == '-')
            fputs("\\-", stdout);
        else if (*c == '\'')
            fputs("\\(aq", stdout);
        else if (*c == '`')
            fputs("\\(ga", stdout);
        else
            putchar(*c);
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text);
    fputs(after, stdout);
}

static void print_options(const struct option_spec *options)
{
    for (const struct option_spec *option = options; option && option->name; option++) {
        puts(".TP");
        if (option->letter)
            printf("\\fB\\-%c\\fR, ", option->letter);
        print_between("\\fB\\-\\-", option->name, "\\fR");
        if (option->argument)
            print_between(" \\fI", option->argument, "\\fR");
        print_between("\n", option->help, "\n");
    }
}

static void print_command(const struct command *command)
{
    printf(".SS \"gcatlas %s [OPTIONS]%s%s\"\n", command->name, *command->operands ? " " : "",
           command->operands);
    print_between("", command->description ? command->description : command->summary, "\n");
    print_options(command->options);
    if (command->examples)
        puts(".PP\nExamples:\n.RS");
    for (const struct example *example = command->examples; example && example->arguments; example++) {
        print_between(".TP\n\\fBgcatlas ", example->arguments, "\\fR\n");
        print_between("", example->purpose, "\n");
    }
    if (command->examples)
        puts(".RE");
}

static void print_group(const struct option_group_spec *group)
{
    print_between(".SS \"", group->title, "\"\n");
    const char *separator = "For ";
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->option_groups & group->group) {
            printf("%s\\fB%s\\fR", separator, (*command)->name);
            separator = ",\n";
        }
    }
    puts(*separator == ',' ? "." : ".PP");
    print_options(group->options);
}

void print_man_commands(void)
{
    puts(".SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++) {
        printf(".TP 12\n.B %s\n", (*command)->name);
        print_between("", (*command)->summary, "\n");
    }
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
    puts(".SH SHARED OPTIONS");
    for (const struct option_group_spec *group = option_groups; group->title; group++)
        print_group(group);
}
