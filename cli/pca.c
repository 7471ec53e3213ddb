#include "cli.h"

int command_pca(session *s, int argc, char **argv)
{
    (void)s, (void)argc, (void)argv;
    return complain(EXIT_USAGE, "`ritz pca` is not implemented yet");
}
