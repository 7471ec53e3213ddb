#include "cli.h"

int command_solve(session *s, int argc, char **argv)
{
    (void)s, (void)argc, (void)argv;
    return complain(EXIT_USAGE, "`ritz solve` is not implemented yet");
}
