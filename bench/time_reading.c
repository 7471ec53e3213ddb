/* Prints the seconds that reading a file takes, and its number of entries. */
#include <inttypes.h>
#include <omp.h>
#include <stdio.h>

#include <ritz.h>

int main(int argc, char **argv)
{
    ritz_context *context = NULL;
    ritz_matrix *a = NULL;
    const double start = omp_get_wtime();
    if (argc != 2 || ritz_context_create(NULL, &context) != RITZ_OK ||
        ritz_matrix_read(context, argv[1], NULL, &a) != RITZ_OK) {
        fprintf(stderr, "time_reading FILE: %s\n", ritz_message());
        return 1;
    }
    printf("%.6f %" PRId64 "\n", omp_get_wtime() - start, ritz_matrix_entries(a));
    return 0;
}
