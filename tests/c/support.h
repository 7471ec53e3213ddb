/* Shared by the C tests. */
#ifndef RITZ_TESTS_SUPPORT_H
#define RITZ_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend/backend.h"
#include "base/arithmetic.h"
#include "matrix/matrix.h"

#define OK(call) assert_ok((call), __FILE__, __LINE__)
void assert_ok(ritz_status status, const char *file, int line);

/* What RITZ_TEST_DEVICE names. Without that device the program exits as skipped. */
const char *test_device(void);
backend *test_backend(void);

/* Released by test_teardown. */
extern scope test_memory;
int test_teardown(void **state);
#define TEST(function) cmocka_unit_test_teardown(function, test_teardown)

/* From one seeded sequence. */
double draw_real(void);
int64_t draw_below(int64_t limit);

/* A random matrix within a wider array, on the host and on the backend. */
typedef struct {
    view host, device;
} twin;

twin twin_create(int64_t rows, int64_t columns, int64_t padding);
void twin_upload(twin t);
/* The backend's copy matches the host's, and its padding is untouched. */
void twin_expect(twin t, double tolerance);
view twin_download(twin t);

static inline double *at(view v, int64_t i, int64_t j)
{
    return v.data + i * v.stride + j;
}

static inline double *oriented(orientation op, view v, int64_t i, int64_t j)
{
    return op == AS_IS ? at(v, i, j) : at(v, j, i);
}

/* With empty rows, and one full row if it is large enough. */
matrix *random_sparse(int64_t rows, int64_t columns, int64_t per_row);

#endif
