#include "cli.h"

int command_cluster(session *s, int argc, char **argv)
{
    (void)s, (void)argc, (void)argv;
    return complain(EXIT_USAGE, "`ritz cluster` is not implemented yet");
}
