#include "base/text.h"
#include "base/world.h"
#include "cli/options.h"
#include "run/stop.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {&command_run,    &command_check,  &command_compare,
                                                 &command_smooth, &command_verify, &command_info,
                                                 &command_bench};

static void print_help(void)
{
    printf("Usage: halocline COMMAND [OPTION]...\n"
           "Solves 2D diffusion on a plane or a sphere, across MPI ranks and GPUs.\n\n");
    for (int k = 0; k < COUNT_OF(commands); k++)
        printf("  %-8s %s\n", commands[k]->name, commands[k]->summary);
    printf("\nEach command has --help; --version shows the version.\n\nExample:\n  %s\n",
           command_run.example);
}

static enum exit_code perform(const struct command *command, int argc, char **argv,
                              struct error *error)
{
    struct options options;
    enum exit_code code =
        refused_unless(error_agree(options_parse(&options, command, argc, argv, error), error));
    if (code == EXIT_FINISHED && !options.value[OPTION_HELP])
        code = command->perform(&options, error);
    else if (code == EXIT_FINISHED && world_rank() == 0)
        command_print_help(command);
    options_free(&options);
    return code;
}

static enum exit_code dispatch(int argc, char **argv, struct error *error)
{
    if (argc < 2)
        return refused_unless(error_set(error, "no command was given; see `halocline --help`"));
    const char *names[COUNT_OF(commands) + 1] = {NULL};
    for (int k = 0; k < COUNT_OF(commands); k++) {
        if (strcmp(argv[1], commands[k]->name) == 0)
            return perform(commands[k], argc - 2, argv + 2, error);
        names[k] = commands[k]->name;
    }
    const bool help = text_find(argv[1], (const char *const[]){"--help", "-h", "help", NULL}) >= 0;
    if (help || strcmp(argv[1], "--version") == 0) {
        if (world_rank() == 0 && help)
            print_help();
        else if (world_rank() == 0)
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

int main(int argc, char **argv)
{
    /* A limit on file size should be a failed write with a message, not a silent death. */
    if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR)
        fail("cannot ignore SIGXFSZ: %s", strerror(errno));
    if (argc > 1 && strcmp(argv[1], command_run.name) == 0)
        stop_listen();
    world_start(&argc, &argv);
    struct error error;
    const enum exit_code code = dispatch(argc, argv, &error);
    if (code == EXIT_FAILED || code == EXIT_REFUSED)
        notice("%s", error.message);
    if (fflush(stdout) != 0)
        fail("cannot write to standard output: %s", strerror(errno));
    world_finish();
    return (int)code;
}
