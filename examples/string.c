/* The three lowest modes of a taut string, with the matrix given as a callback. */
#include <math.h>
#include <stdio.h>

#include <ritz.h>

enum { POINTS = 200 };

static int second_difference(void *user, int64_t order, int width, const double *x, double *y)
{
    (void)user;
    for (int64_t p = 0; p < order * width; p++)
        y[p] = 2 * x[p] - (p >= width ? x[p - width] : 0) - (p + width < order * width ? x[p + width] : 0);
    return 0;
}

int main(void)
{
    ritz_context *context = NULL;
    ritz_matrix *string = NULL;
    ritz_eig_result *modes = NULL;
    ritz_eig_options options = ritz_eig_defaults();
    options.count = 3;

    ritz_status status = ritz_context_create(NULL, &context);
    if (status == RITZ_OK)
        status = ritz_matrix_from_callback(POINTS, second_difference, NULL, RITZ_HOST_MEMORY, &string);
    if (status == RITZ_OK)
        status = ritz_eig(context, string, NULL, &options, &modes);
    if (status != RITZ_OK)
        fprintf(stderr, "%s\n", ritz_message());
    for (int i = 0; modes && i < modes->count; i++)
        printf("mode %d: %.6f times the fundamental\n", i + 1, sqrt(modes->values[i] / modes->values[0]));

    ritz_eig_result_free(modes);
    ritz_matrix_free(string);
    ritz_context_free(context);
    return status != RITZ_OK;
}
