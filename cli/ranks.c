/* One process, which is the first and holds all rows. */
#include "ranks.h"

const struct argp ranks_options = {0};

void ranks_start(int *argc, char ***argv)
{
    (void)argc, (void)argv;
}

bool ranks_is_first(void)
{
    return true;
}

int ranks_agree(int status)
{
    return status;
}

ritz_status ranks_create_context(session *s)
{
    return ritz_context_create(&s->options.context, &s->context);
}

ritz_status ranks_read(const session *s, const char *path, ritz_matrix **a)
{
    return ritz_matrix_read(s->context, path, s->options.input_format, a);
}

ritz_status ranks_generate(const session *s, const char *model, ritz_matrix **a, ritz_matrix **mass)
{
    return ritz_matrix_generate(s->context, model, a, mass);
}

own_rows ranks_rows(const session *s, int64_t order)
{
    (void)s;
    return (own_rows){0, order};
}

ritz_status ranks_write(const session *s, int64_t order, int64_t columns, bool is_complex,
                        const double *values, const ritz_headings *headings, const char *path)
{
    return (is_complex ? ritz_complex_table_write : ritz_table_write)(s->context, order, columns, values,
                                                                      headings, path);
}

int ranks_gather(const session *s, int64_t order, int64_t columns, const double *values, double **whole)
{
    (void)s, (void)order, (void)columns, (void)values;
    *whole = NULL;
    return 0;
}

json_t *ranks_describe(const session *s, json_t *report)
{
    (void)s;
    return report;
}

void ranks_print_traffic(const session *s)
{
    (void)s;
}
