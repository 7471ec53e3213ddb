/* The CPU backend. kernels.h says what each kernel does. */
#ifndef RITZ_BACKEND_CPU_CPU_H
#define RITZ_BACKEND_CPU_CPU_H

#include "backend/kernels/block.h"
#include "backend/kernels/sparse.h"
#include "base/status.h"

/* With less work than this, waking the other threads costs more than they save. */
enum { PARALLEL_WORK = 1 << 15 };

/* A loop of one statement, for kernels that are also called for tiny jobs. Even with a false `if`, OpenMP
 * makes a team, which takes as long as a few hundred flops. */
// clang-format off
#define PARALLEL_FOR_IF(condition, header, statement)                                                        \
    do {                                                                                                     \
        if (condition) {                                                                                     \
            _Pragma("omp parallel for")                                                                      \
            for header                                                                                       \
                statement;                                                                                   \
            break;                                                                                           \
        }                                                                                                    \
        for header                                                                                           \
            statement;                                                                                       \
    } while (0)
// clang-format on

static inline view row_part(view v, int part, int parts)
{
    const int64_t first = v.rows * part / parts;
    return (view){v.data + first * v.stride, v.rows * (part + 1) / parts - first, v.columns, v.stride};
}

extern const kernel_table cpu_kernels;
extern const kernel_groups cpu_groups;
SCALAR_ENTRY extern const kernel_groups complex_cpu_groups;
extern const struct sparse_kernels cpu_sparse_kernels;
extern const struct algebra_kernels cpu_algebra_kernels;
extern const struct krylov_kernels cpu_krylov_kernels;
extern const struct front_kernels cpu_front_kernels;
extern const struct filter_kernels cpu_filter_kernels;
extern const struct jacobi_kernels cpu_jacobi_kernels;
extern const struct band_kernels cpu_band_kernels;
extern const struct tridiagonal_kernels cpu_tridiagonal_kernels;
extern const struct summary_kernels cpu_summary_kernels;
extern const struct precond_kernels cpu_precond_kernels;
extern const struct analysis_kernels cpu_analysis_kernels;

ritz_status cpu_open(int index, double most_bytes, device **d);
void cpu_close(device *d);
ritz_status cpu_available(device *d, double *bytes);
ritz_status cpu_peak(device *d, double *bytes);
ritz_status cpu_allocate(device *d, size_t bytes, void **memory);
void cpu_release(device *d, void *memory);
ritz_status cpu_copy(device *d, const void *from, void *to, size_t bytes);

ritz_status cpu_fill(device *d, scalar value, scalar diagonal, view y);
ritz_status cpu_random(device *d, uint64_t seed, int64_t first_row, double low, double high, view y);
ritz_status cpu_add(device *d, scalar alpha, view x, scalar beta, view y);
ritz_status cpu_add_scaled_columns(device *d, view x, const scalar *alpha, scalar beta, view y);
ritz_status cpu_entrywise(device *d, entry_operation operation, view x, view y);
ritz_status cpu_gather(device *d, orientation op, view x, const int32_t *picks, view y);
ritz_status cpu_column_dots(device *d, view x, view y, scalar *dots);

ritz_status cpu_gemm(device *d, scalar alpha, orientation op_a, view a, orientation op_b, view b, scalar beta,
                     view c);
ritz_status cpu_symmetric_product(device *d, view a, view x, view y);
ritz_status cpu_syrk(device *d, double alpha, orientation op, view a, view c);
ritz_status cpu_trsm(device *d, side from, orientation op, view u, view b);
ritz_status cpu_cholesky(device *d, view a, bool *definite);
ritz_status cpu_lu(device *d, view a, int64_t *pivots, bool *singular);
ritz_status cpu_lu_solve(device *d, view lu, const int64_t *pivots, view x);
ritz_status cpu_symmetric_eigen(device *d, view a, bool with_vectors, double *values);

ritz_status cpu_sparse_convert(device *d, conversion_step step, const layout_conversion *c, int64_t count);
ritz_status cpu_sparse_triad(device *d, int64_t count, const double *x, double alpha, double *y);

#endif
