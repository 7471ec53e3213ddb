/* The lowest eigenvalues of an elastic bar with 12,000 unknowns: K x = λ M x. */
#include <stdio.h>

#include <ritz.h>

int main(void)
{
    ritz_context *context = NULL;
    ritz_matrix *stiffness = NULL, *mass = NULL;
    ritz_eig_result *pairs = NULL;
    ritz_eig_options options = ritz_eig_defaults();
    options.count = 4;

    ritz_status status = ritz_context_create(NULL, &context);
    if (status == RITZ_OK)
        status = ritz_matrix_generate(context, "solid:40x10x10", &stiffness, &mass);
    if (status == RITZ_OK)
        status = ritz_eig(context, stiffness, mass, &options, &pairs);
    if (status != RITZ_OK)
        fprintf(stderr, "%s\n", ritz_message());
    for (int i = 0; pairs && i < pairs->count; i++)
        printf("%.10e, residual %.1e\n", pairs->values[i], pairs->residuals[i]);

    ritz_eig_result_free(pairs);
    ritz_matrix_free(mass);
    ritz_matrix_free(stiffness);
    ritz_context_free(context);
    return status != RITZ_OK;
}
