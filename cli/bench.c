#include "cli.h"

int command_bench(session *s, int argc, char **argv)
{
    (void)s, (void)argc, (void)argv;
    return complain(EXIT_USAGE, "`ritz bench` is not implemented yet");
}
