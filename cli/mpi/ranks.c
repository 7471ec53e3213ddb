/* The ranks of MPI_COMM_WORLD. */
#include "../ranks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ritz_mpi.h"

enum { KEY_PARTITION = 1024, KEY_SHARE, KEY_THROUGH_HOST, COMPLAINT_BYTES = 8192 };

static int rank, size;
static ritz_mpi_options chosen;
/* What a rank other than the first has written to standard error. */
static char complaint[COMPLAINT_BYTES];

/* Also where argp exits. No rank may leave before the first has had its say, or mpirun would end that one. */
static void finish(void)
{
    fflush(NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

void ranks_start(int *argc, char ***argv)
{
    int provided = 0;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    atexit(finish);
    if (rank == 0)
        return;
    FILE *unheard = fopen("/dev/null", "we"), *kept = fmemopen(complaint, sizeof complaint - 1, "w");
    stdout = unheard ? unheard : stdout;
    stderr = kept ? kept : stderr;
}

bool ranks_is_first(void)
{
    return rank == 0;
}

int ranks_agree(int status)
{
    int first = status != 0 ? rank : size;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == size)
        return 0;
    fflush(stderr);
    MPI_Bcast(&status, 1, MPI_INT, first, MPI_COMM_WORLD);
    MPI_Bcast(complaint, sizeof complaint, MPI_CHAR, first, MPI_COMM_WORLD);
    if (rank == 0 && first != 0)
        fprintf(stderr, "%.*s (on rank %d)\n", (int)strcspn(complaint, "\n"), complaint, first);
    return status;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    if (key == KEY_PARTITION)
        chosen.partition = (ritz_partition)parse_choice(state, "--partition", text, "blocks|metis");
    if (key == KEY_SHARE)
        chosen.sharing = (ritz_sharing)parse_choice(state, "--share", text, "auto|rows|slices");
    chosen.through_host |= key == KEY_THROUGH_HOST;
    return key >= KEY_PARTITION && key <= KEY_THROUGH_HOST ? 0 : ARGP_ERR_UNKNOWN;
}

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Across ranks:", 0},
    {"partition", KEY_PARTITION, "NAME", 0, "blocks|metis; metis deals the rows out anew, to exchange less",
     0},
    {"share", KEY_SHARE, "WHAT", 0, "auto|rows|slices; with slices each rank takes a part of the spectrum",
     0},
    {"through-host", KEY_THROUGH_HOST, NULL, 0, "give MPI no device memory, even if it is CUDA-aware", 0},
    {0},
};
const struct argp ranks_options = {.options = options, .parser = parse};

ritz_status ranks_create_context(session *s)
{
    if (!s->spans_ranks)
        return ritz_context_create(&s->options.context, &s->context);
    chosen.context = s->options.context;
    chosen.context.starts_in_background = false; /* the ranks first agree on their GPUs */
    return ritz_mpi_context_create(MPI_COMM_WORLD, &chosen, &s->context);
}

ritz_status ranks_read(const session *s, const char *path, ritz_matrix **a)
{
    return (s->spans_ranks ? ritz_mpi_matrix_read : ritz_matrix_read)(s->context, path,
                                                                      s->options.input_format, a);
}

ritz_status ranks_generate(const session *s, const char *model, ritz_matrix **a, ritz_matrix **mass)
{
    return (s->spans_ranks ? ritz_mpi_matrix_generate : ritz_matrix_generate)(s->context, model, a, mass);
}

own_rows ranks_rows(const session *s, int64_t order)
{
    const ritz_rows rows = ritz_mpi_matrix_rows(s->matrix);
    return (own_rows){rows.first, rank + 1 == size ? order - rows.first : rows.count};
}

ritz_status ranks_write(const session *s, int64_t order, int64_t columns, bool is_complex,
                        const double *values, const ritz_headings *headings, const char *path)
{
    return (is_complex ? ritz_complex_mpi_table_write : ritz_mpi_table_write)(
        s->context, ranks_rows(s, order).count, columns, values, headings, path);
}

int ranks_gather(const session *s, int64_t order, int64_t columns, const double *values, double **whole)
{
    *whole = NULL;
    if (!s->spans_ranks || columns == 0)
        return 0;
    const own_rows own = ranks_rows(s, order);
    const int rows[2] = {(int)own.count, (int)own.first};
    int *counts = malloc(2 * (size_t)size * sizeof *counts);
    *whole = rank == 0 ? malloc((size_t)(order * columns) * sizeof **whole) : NULL;
    const int status =
        ranks_agree(counts && (*whole || rank > 0) ? 0 : complain(EXIT_MACHINE, "out of memory"));
    if (status == 0) {
        MPI_Datatype row;
        MPI_Type_contiguous((int)columns, MPI_DOUBLE, &row);
        MPI_Type_commit(&row);
        MPI_Gather(&rows[0], 1, MPI_INT, counts, 1, MPI_INT, 0, MPI_COMM_WORLD);
        MPI_Gather(&rows[1], 1, MPI_INT, counts + size, 1, MPI_INT, 0, MPI_COMM_WORLD);
        MPI_Gatherv(values, rows[0], row, *whole, counts, counts + size, row, 0, MPI_COMM_WORLD);
        MPI_Type_free(&row);
    }
    free(counts);
    return status;
}

static ritz_traffic busiest(const session *s)
{
    ritz_traffic t = ritz_mpi_traffic(s->context);
    MPI_Allreduce(MPI_IN_PLACE, &t, sizeof t / sizeof t.messages, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    return t;
}

json_t *ranks_describe(const session *s, json_t *report)
{
    if (!s->spans_ranks)
        return report;
    const ritz_traffic t = busiest(s);
    json_t *own =
        json_pack("{si s{sI sI sI sI sI}}", "ranks", size, "traffic", "reductions", (json_int_t)t.reductions,
                  "reduction_bytes", (json_int_t)t.reduction_bytes, "products", (json_int_t)t.products,
                  "messages", (json_int_t)t.messages, "message_bytes", (json_int_t)t.message_bytes);
    if (json_object_update_new(report, own) == 0)
        return report;
    json_decref(report);
    return NULL;
}

void ranks_print_traffic(const session *s)
{
    if (!s->spans_ranks)
        return;
    const ritz_traffic t = busiest(s);
    printf("\nThe busiest of %d ranks joined %" PRId64 " reductions of %.3g MB, and sent %" PRId64
           " messages of %.3g MB for %" PRId64 " products.\n",
           size, t.reductions, (double)t.reduction_bytes / 1e6, t.messages, (double)t.message_bytes / 1e6,
           t.products);
}
