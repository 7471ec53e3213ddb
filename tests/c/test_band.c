/* The kernels of the two-stage solver, by what they must keep. */
#include <string.h>

#include "backend/kernels/band.h"
#include "dense/two_stage.h"
#include "support.h"

/* (I − V T Vᵀ) [R; 0] gives the panel back. */
static void expect_factors(view panel, view v, view vt, view r)
{
    double along[BAND][BAND] = {{0}};
    for (int p = 0; p < BAND; p++)
        for (int j = 0; j < BAND; j++)
            for (int i = 0; i <= j && i < r.columns; i++)
                along[p][j] += *view_at(v, i, p) * *view_at(r, j, i);
    for (int64_t i = 0; i < panel.rows; i++) {
        for (int j = 0; j < BAND; j++) {
            double entry = i <= j ? *view_at(r, j, i) : 0;
            for (int p = 0; p < BAND; p++)
                entry -= *view_at(vt, i, p) * along[p][j];
            assert_true(fabs(entry - *view_at(panel, i, j)) < 1e-13 * sqrt((double)panel.rows));
        }
    }
}

/* The tallest does not fit in a GPU's shared memory. */
static void panels_of_any_height_and_rank(void **state)
{
    static const int64_t heights[] = {1, 5, 32, 33, 65, 700, 40003};
    for (int h = 0; h < LENGTH(heights); h++) {
        const twin panel = twin_create(heights[h], BAND, 3), vt = twin_create(heights[h], BAND, 0);
        const twin r = twin_create(BAND, least(heights[h], BAND), 1);
        for (int64_t i = 0; i < heights[h]; i++) {
            *view_at(panel.host, i, 4) = 0;
            *view_at(panel.host, i, 9) = *view_at(panel.host, i, 2);
        }
        twin_upload(panel);
        OK(KERNEL_OF(test_backend(), band, reflect_panel, panel.device, r.device, vt.device));
        expect_factors(panel.host, twin_download(panel), twin_download(vt), twin_download(r));
    }
}

/* The traces of A, A² and A³ of a band stored from its diagonal on. */
static void power_traces(view band, int width, double traces[3])
{
    memset(traces, 0, 3 * sizeof *traces);
    for (int64_t i = 0; i < band.rows; i++) {
        const double *row = view_at(band, i, 0);
        traces[0] += row[0];
        for (int64_t p = 0; p <= width && i + p < band.rows; p++) {
            traces[1] += (p ? 2 : 1) * row[p] * row[p];
            for (int64_t q = p; q <= width && i + q < band.rows; q++)
                traces[2] += (q == 0             ? 1
                              : p == 0 || p == q ? 3
                                                 : 6) *
                             row[p] * row[q] * *view_at(band, i + p, q - p);
        }
    }
}

/* On a GPU there are more stations than blocks can be resident. */
static void the_chase_is_a_similarity(void **state)
{
    const int64_t n = backend_is_host(test_backend()) ? 611 : 36001;
    const twin band = twin_create(n, 2 * BAND, 0), entries = twin_create(2, n, 0),
               narrow = twin_create(n, 2, 0);
    double before[3], after[3];
    for (int64_t i = 0; i < n; i++)
        for (int64_t p = least(BAND + 1, n - i); p < 2 * BAND; p++)
            *view_at(band.host, i, p) = 0;
    twin_upload(band);
    OK(KERNEL_OF(test_backend(), band, chase_bulges, band.device, (view){0}, entries.device.data,
                 view_at(entries.device, 1, 0)));
    OK(KERNEL(test_backend(), gather, TRANSPOSED, entries.device, NULL, narrow.device));
    power_traces(band.host, BAND, before);
    power_traces(twin_download(narrow), 1, after);
    for (int power = 0; power < 3; power++)
        assert_true(fabs(after[power] - before[power]) < 1e-11 * (double)n);
}

static void picked_vectors_have_small_residuals(void **state)
{
    enum { ORDER = 301, PICKS = 19 };
    backend *b = test_backend();
    const twin a = twin_create(ORDER, ORDER, 2), x = twin_create(ORDER, PICKS, 1);
    double values[ORDER], alone[ORDER];
    int32_t picks[PICKS];
    two_stage stages;
    for (int64_t i = 0; i < ORDER; i++)
        for (int64_t j = 0; j < i; j++)
            *view_at(a.host, i, j) = *view_at(a.host, j, i);
    for (int c = 0; c < PICKS; c++)
        picks[c] = (int32_t)draw_below(ORDER);
    twin_upload(a);
    OK(two_stage_values(&test_memory, b, a.device, alone, NULL));
    twin_upload(a);
    OK(two_stage_values(&test_memory, b, a.device, values, &stages));
    OK(two_stage_vectors(&stages, backend_borrow(b, &test_memory, picks, PICKS, sizeof *picks), x.device));
    const view found = twin_download(x);
    for (int c = 0; c < PICKS; c++) {
        double length = 0;
        for (int64_t i = 0; i < ORDER; i++) {
            double residual = -values[picks[c]] * *view_at(found, i, c);
            for (int64_t j = 0; j < ORDER; j++)
                residual += *view_at(a.host, i, j) * *view_at(found, j, c);
            assert_true(fabs(residual) < 1e-13);
            length += pow(*view_at(found, i, c), 2);
        }
        assert_true(fabs(length - 1) < 1e-13 && fabs(values[picks[c]] - alone[picks[c]]) < 1e-12);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(panels_of_any_height_and_rank),
                                       TEST(picked_vectors_have_small_residuals),
                                       TEST(the_chase_is_a_similarity)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
