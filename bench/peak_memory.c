/* Runs a command and prints its peak resident bytes. A child of Python would inherit Python's own peak. */
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    pid_t child = 0;
    int status = 0;
    struct rusage usage;
    if (argc < 2 || posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0)
        return 1;
    printf("%ld\n", 1024 * usage.ru_maxrss);
    return status != 0;
}
