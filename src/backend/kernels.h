/* The table that a backend fills. The CUDA module sees this header and nothing else of the library.
 *
 * Arrays are row-major and lie in the backend's memory unless marked. Kernels may run asynchronously, in
 * order; those that return something to the host wait for it. */
#ifndef RITZ_BACKEND_KERNELS_H
#define RITZ_BACKEND_KERNELS_H

#include <stddef.h>

#include "base/scalar.h"
#include "base/shared.h"
#include "ritz.h"

/* Raise this with every release that changes a table: a module built for another number is refused. */
#define KERNELS_VERSION 10
#define KERNELS_ENTRY "ritz_cuda_kernels"

/* The first position in low … high whose index is not below `wanted`. */
SHARED_FUNCTION int64_t index_search(const int32_t *indices, int64_t low, int64_t high, int64_t wanted)
{
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (indices[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct device device;

/* A matrix within a wider array. */
typedef struct {
    scalar *data;
    int64_t rows, columns, stride;
} view;

SHARED_FUNCTION scalar *view_at(view v, int64_t row, int64_t column)
{
    return v.data + row * v.stride + column;
}

/* The same as real numbers, each part in a column of its own. */
#ifdef SCALAR_IS_COMPLEX
typedef struct {
    double *data;
    int64_t rows, columns, stride;
} real_view;
#else
typedef view real_view;
#endif

SHARED_FUNCTION real_view view_parts(view v)
{
    const real_view parts = {(double *)v.data, v.rows, SCALAR_PARTS * v.columns, SCALAR_PARTS * v.stride};
    return parts;
}

typedef struct {
    int64_t rows, columns, entries;
    const int64_t *offsets;
    const int32_t *indices;
    const scalar *values;
} csr_view;

typedef enum {
    PRODUCT_PLAIN,
    PRODUCT_ABSOLUTE,   /* with |A| in place of A */
    PRODUCT_COMPENSATED /* summed as if in twice the precision, then rounded */
} product_mode;

typedef enum { FLOAT64, FLOAT32 } float_type;
/* The last is the transpose that does not conjugate. */
typedef enum { AS_IS, TRANSPOSED, FLIPPED } orientation;

/* As the maker gives them, in one second and without tensor cores. */
typedef struct {
    double double_flops, single_flops, bytes;
} peak_rates;

/* Each is described in backend/kernels/NAME.h, and written over `scalar`. */
typedef struct {
    const struct block_kernels *block;   /* blocks of vectors and dense matrices */
    const struct sparse_kernels *sparse; /* products; complex ones in CSR alone */
    const struct algebra_kernels
        *algebra; /* transposes; for real numbers, sparse × sparse and triangular solves */
    const struct krylov_kernels *krylov;   /* fused updates of the linear solvers */
    const struct front_kernels *front;     /* the multifrontal factorization */
    const struct filter_kernels *filter;   /* polynomials; real ones in either precision */
    const struct summary_kernels *summary; /* checks of a matrix where it lies */
    const struct band_kernels *band;       /* the two-stage solver */

    /* For real numbers alone */
    const struct jacobi_kernels *jacobi; /* rotations of a dense matrix */
    const struct tridiagonal_kernels *tridiagonal;
    const struct precond_kernels *precond;
    const struct analysis_kernels *analysis;
} kernel_groups;

typedef struct {
    int version;
    bool is_host;

    /* device */
    ritz_status (*describe)(int index, char *text, size_t size, int64_t *free_bytes);
    /* The limit on its memory may be infinite. The CPU serves without being opened, and then has none. */
    ritz_status (*open)(int index, double most_bytes, device **d);
    ritz_status (*rates)(device *d, peak_rates *rates); /* null on the CPU */
    void (*close)(device *d);
    /* Makes the device the calling thread's own, and waits for all work on it, the user's too. */
    ritz_status (*synchronize)(device *d);
    /* The calling thread's own, which may be none. Neither starts a device, and the CPU has neither. */
    void *(*current_gpu)(void);
    void (*restore_gpu)(void *current);

    /* memory */
    ritz_status (*available)(device *d, double *bytes);
    ritz_status (*peak)(device *d, double *bytes); /* the most that has been in use */
    ritz_status (*allocate)(device *d, size_t bytes, void **memory);
    void (*release)(device *d, void *memory);
    ritz_status (*upload)(device *d, const void *host, void *memory, size_t bytes);
    ritz_status (*download)(device *d, const void *memory, void *host, size_t bytes);

    const struct transfer_kernels *transfer; /* buffers for messages; null on the CPU */
    const kernel_groups *groups[2];          /* for real and for complex numbers */
} kernel_table;

/* What a module exports under KERNELS_ENTRY. It reports the causes of its failures through `set_message`. */
typedef void (*message_setter)(const char *format, ...);
typedef const kernel_table *(*kernels_entry)(message_setter set_message);

#endif
