#include "cli.h"

int command_modes(session *s, int argc, char **argv)
{
    (void)s, (void)argc, (void)argv;
    return complain(EXIT_USAGE, "`ritz modes` is not implemented yet");
}
