/* The lowest modes of a structure: `example_modes K M`, or with no arguments those of a clamped block. */
#include <stdio.h>

#include <ritz.h>

static ritz_status load(ritz_context *context, int argc, char **argv, ritz_matrix **stiffness,
                        ritz_matrix **mass)
{
    if (argc < 3)
        return ritz_matrix_generate(context, "solid:12x3x4", stiffness, mass);
    const ritz_status status = ritz_matrix_read(context, argv[1], NULL, stiffness);
    return status == RITZ_OK ? ritz_matrix_read(context, argv[2], NULL, mass) : status;
}

int main(int argc, char **argv)
{
    ritz_context *context = NULL;
    ritz_matrix *stiffness = NULL, *mass = NULL;
    ritz_modes_result *modes = NULL;
    ritz_modes_options options = ritz_modes_defaults();
    options.solver.count = 5;

    ritz_status status = ritz_context_create(NULL, &context);
    if (status == RITZ_OK)
        status = load(context, argc, argv, &stiffness, &mass);
    if (status == RITZ_OK)
        status = ritz_modes(context, stiffness, mass, &options, &modes);
    if (status != RITZ_OK)
        fprintf(stderr, "%s\n", ritz_message());
    for (int i = 0; modes && i < modes->eig->count; i++) {
        printf("mode %d: %g Hz", i + 1, modes->frequencies[i]);
        if (modes->effective_mass)
            printf(", effective mass along z %g of %g", modes->effective_mass[i * RITZ_DIRECTIONS + 2],
                   modes->total_mass[2]);
        putchar('\n');
    }

    ritz_modes_result_free(modes);
    ritz_matrix_free(mass);
    ritz_matrix_free(stiffness);
    ritz_context_free(context);
    return status != RITZ_OK;
}
