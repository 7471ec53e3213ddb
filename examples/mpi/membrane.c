/* The lowest modes of a rectangular membrane, assembled by all ranks at once: mpirun -n 4 ./membrane
 *
 * Each rank adds the springs of some grid lines. Where two ranks touch a point, their entries are summed. */
#include <math.h>
#include <ritz_mpi.h>
#include <stdio.h>

enum { LINES = 40, POINTS = 30, MOST_ENTRIES = 8 * (LINES + 1) * (POINTS + 1) };

static int32_t rows[MOST_ENTRIES], columns[MOST_ENTRIES];
static double values[MOST_ENTRIES];
static int64_t entries;

/* −1 for a point on the frame. */
static int32_t unknown(int line, int point)
{
    return line < 0 || line == LINES || point < 0 || point == POINTS ? -1 : line * POINTS + point;
}

static void add_spring(int32_t from, int32_t to)
{
    const int32_t ends[] = {from, to};
    for (int k = 0; k < 4; k++) {
        if (ends[k / 2] < 0 || ends[k % 2] < 0)
            continue;
        rows[entries] = ends[k / 2];
        columns[entries] = ends[k % 2];
        values[entries++] = k / 2 == k % 2 ? 1 : -1;
    }
}

int main(int argc, char **argv)
{
    int provided = 0, rank = 0, size = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int line = (LINES + 1) * rank / size; line < (LINES + 1) * (rank + 1) / size; line++) {
        for (int point = 0; point <= POINTS; point++) {
            add_spring(unknown(line - 1, point), unknown(line, point));
            add_spring(unknown(line, point - 1), unknown(line, point));
        }
    }

    ritz_context *context = NULL;
    ritz_matrix *stiffness = NULL;
    ritz_eig_result *result = NULL;
    ritz_status status = ritz_mpi_context_create(MPI_COMM_WORLD, NULL, &context);
    if (status == RITZ_OK)
        status = ritz_mpi_matrix_from_coo(context, LINES * POINTS, RITZ_BALANCED_ROWS, entries, rows, columns,
                                          values, RITZ_HOST_MEMORY, &stiffness);
    if (status == RITZ_OK)
        status = ritz_eig(context, stiffness, NULL, NULL, &result);

    const double exact = 4 - 2 * cos(acos(-1) / (LINES + 1)) - 2 * cos(acos(-1) / (POINTS + 1));
    const bool is_right = status == RITZ_OK && fabs(result->values[0] - exact) < 1e-12;
    if (status != RITZ_OK && rank == 0)
        fprintf(stderr, "%s\n", ritz_message()); /* every rank has the same */
    if (status == RITZ_OK)
        printf("rank %d: the lowest value is %.12f, and I hold %d rows of each vector\n", rank,
               result->values[0], (int)ritz_mpi_matrix_rows(stiffness).count);
    ritz_eig_result_free(result);
    ritz_matrix_free(stiffness);
    ritz_context_free(context);
    MPI_Finalize();
    return !is_right;
}
