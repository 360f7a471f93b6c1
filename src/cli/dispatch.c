#include "cli/dispatch.h"

#include "core/collectives.h"
#include "core/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {&command_run,    &command_check, &command_compare,
                                                 &command_smooth, &command_fill,  &command_verify,
                                                 &command_info,   &command_bench};

static void print_help(void)
{
    printf("Usage: halocline COMMAND [OPTION]...\n"
           "Solves 2D diffusion on a plane or a sphere, across MPI ranks and GPUs.\n\n");
    for (int k = 0; k < COUNT_OF(commands); k++)
        printf("  %-8s %s\n", commands[k]->name, commands[k]->summary);
    printf("\nEach command has --help; --version shows the version.\n\nExample:\n  %s\n",
           command_run.example);
}

const struct command *command_named(const char *name)
{
    for (int k = 0; k < COUNT_OF(commands); k++)
        if (strcmp(name, commands[k]->name) == 0)
            return commands[k];
    return NULL;
}

static enum exit_code perform(struct context *context, double launched,
                              const struct command *command, int argc, char **argv,
                              struct error *error)
{
    struct options options;
    enum exit_code code = refused_unless(
        error_agree(context, options_parse(&options, command, argc, argv, error), error));
    options.context = context;
    options.launched = launched;
    if (code == EXIT_FINISHED && !options.value[OPTION_HELP])
        code = command->perform(&options, error);
    else if (code == EXIT_FINISHED && context->rank == 0)
        command_print_help(command);
    options_free(&options);
    return code;
}

static enum exit_code interpret(struct context *context, double launched, int argc, char **argv,
                                struct error *error)
{
    if (argc < 2)
        return refused_unless(error_set(error, "no command was given; see `halocline --help`"));
    const struct command *command = command_named(argv[1]);
    if (command)
        return perform(context, launched, command, argc - 2, argv + 2, error);
    const char *names[COUNT_OF(commands) + 1] = {NULL};
    for (int k = 0; k < COUNT_OF(commands); k++)
        names[k] = commands[k]->name;
    const bool help = text_find(argv[1], (const char *const[]){"--help", "-h", "help", NULL}) >= 0;
    if (help || strcmp(argv[1], "--version") == 0) {
        if (context->rank == 0 && help)
            print_help();
        else if (context->rank == 0)
            printf("halocline " PACKAGE_VERSION "\n");
        return EXIT_FINISHED;
    }
    const char *nearest = text_nearest(argv[1], names);
    if (nearest)
        return refused_unless(
            error_set(error, "unknown command '%s'; did you mean '%s'?", argv[1], nearest));
    return refused_unless(
        error_set(error, "unknown command '%s'; see `halocline --help`", argv[1]));
}

enum exit_code dispatch(struct context *context, double launched, int argc, char **argv)
{
    struct error error;
    const enum exit_code code = interpret(context, launched, argc, argv, &error);
    if (code == EXIT_FAILED || code == EXIT_REFUSED)
        notice(context, "%s", error.message);
    if (fflush(stdout) != 0)
        fail("cannot write to standard output: %s", strerror(errno));
    return code;
}
