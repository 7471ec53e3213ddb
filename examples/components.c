/* The principal components of points that lie near a line, far from the origin. */
#include <math.h>
#include <stdio.h>

#include <ritz.h>

enum { ROWS = 1000, COLUMNS = 3 };

int main(void)
{
    static double table[ROWS][COLUMNS];
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            table[i][j] = 1e9 + (j + 1) * sin(i) + 0.01 * cos(i * (j + 2));

    ritz_context *context = NULL;
    ritz_pca_result *found = NULL;
    ritz_pca_options options = ritz_pca_defaults();
    options.count = 2;
    ritz_status status = ritz_context_create(NULL, &context);
    if (status == RITZ_OK)
        status = ritz_pca_array(context, ROWS, COLUMNS, table[0], RITZ_HOST_MEMORY, &options, &found);
    if (status != RITZ_OK)
        fprintf(stderr, "%s\n", ritz_message());
    for (int c = 0; found && c < found->count; c++)
        printf("%8.4f%% of the variance lies along (%.3f, %.3f, %.3f)\n", 100 * found->explained[c],
               found->loadings[c], found->loadings[found->count + c], found->loadings[2 * found->count + c]);

    ritz_pca_result_free(found);
    ritz_context_free(context);
    return status != RITZ_OK;
}
