#include "cli.h"

int command_info(session *s, int argc, char **argv)
{
    (void)s, (void)argc, (void)argv;
    return complain(EXIT_USAGE, "`ritz info` is not implemented yet");
}
