/* A product across ranks: send the rows that others need, multiply by the diagonal block while they travel,
 * and add what the coupling makes of those that arrive. Packing and adding are sparse products too. */
#include <string.h>

#include "backend/kernels/filter.h"
#include "backend/kernels/transfer.h"
#include "base/arithmetic.h"
#include "mpi/halo.h"
#include "sparse/resident.h"

enum { STRETCHES = 2 };

/* On a GPU, unless MPI takes its memory, the messages are copies in pinned memory. */
typedef struct {
    char *on_backend, *message;
} halo_buffer;

typedef struct {
    remote_part calls;
    ranks *ranks;
    const halo *halo;
    backend *backend;
    int64_t rows, ghosts;
    resident_matrix *pick;
    /* The coupling without its longest run of empty rows, which is most of the interior. Null if empty. */
    resident_matrix *stretches[STRETCHES];
    int64_t firsts[STRETCHES];
    scope *buffer_memory;
    int64_t row_room; /* in bytes */
    halo_buffer outgoing, incoming;
} remote;

/* ---- The exchange ---- */

static void release_exposed(void *b, void *memory)
{
    ((backend *)b)->kernels->transfer->release(((backend *)b)->device, memory);
}

static ritz_status allocate_exposed(const remote *m, ritz_memory place, int64_t bytes, char **memory)
{
    TRY(m->backend->kernels->transfer->allocate(m->backend->device, place, (size_t)bytes + 1,
                                                (void **)memory));
    return scope_adopt(m->buffer_memory, release_exposed, m->backend, *memory);
}

static ritz_status create_buffer(const remote *m, int64_t bytes, halo_buffer *buffer)
{
    const bool on_host = backend_is_host(m->backend);
    if (!on_host && m->ranks->takes_device_memory) {
        TRY(allocate_exposed(m, RITZ_DEVICE_MEMORY, bytes, &buffer->message));
        buffer->on_backend = buffer->message;
        return RITZ_OK;
    }
    buffer->message = buffer->on_backend = NEW_ON(m->backend, m->buffer_memory, char, bytes);
    TRY(m->buffer_memory->status);
    return on_host ? RITZ_OK : allocate_exposed(m, RITZ_HOST_MEMORY, bytes, &buffer->message);
}

static ritz_status reserve(remote *m, int64_t row_bytes)
{
    if (row_bytes <= m->row_room)
        return RITZ_OK;
    m->row_room = 0;
    scope_close(m->buffer_memory);
    TRY(create_buffer(m, m->halo->pick->rows * row_bytes, &m->outgoing));
    TRY(create_buffer(m, m->ghosts * row_bytes, &m->incoming));
    m->row_room = row_bytes;
    return RITZ_OK;
}

static ritz_status copy(const remote *m, const char *from, char *to, int64_t bytes)
{
    return from == to || bytes == 0
               ? RITZ_OK
               : m->backend->kernels->transfer->copy(m->backend->device, from, to, (size_t)bytes);
}

static bool is_alone(const remote *m)
{
    return m->halo->pick->rows == 0 && m->ghosts == 0;
}

static ritz_status start_exchange(remote *m, float_type type, int width, const void *x)
{
    const int64_t row_bytes = (int64_t)width * float_bytes(type) * SCALAR_PARTS;
    if (is_alone(m))
        return RITZ_OK;
    TRY(reserve(m, row_bytes));
    if (m->pick)
        TRY(resident_recur(
            m->pick,
            &(recurrence){.type = type, .width = width, .alpha = 1, .x = x, .y = m->outgoing.on_backend}));
    TRY(copy(m, m->outgoing.on_backend, m->outgoing.message, m->halo->pick->rows * row_bytes));
    /* Also for the product before, which may still be reading the incoming rows. */
    TRY(backend_synchronize(m->backend));
    return halo_post(m->ranks, m->halo, row_bytes, m->outgoing.message, m->incoming.message);
}

/* `meanwhile` is how the work since the start went. The messages must be waited for even if it failed. */
static ritz_status finish_exchange(const remote *m, int64_t row_bytes, ritz_status meanwhile)
{
    const double start = clock_seconds();
    if (is_alone(m))
        return meanwhile;
    TRY(ranks_wait(m->ranks));
    ranks_record(m->ranks, "mpi_exchange", start);
    TRY(meanwhile);
    return copy(m, m->incoming.message, m->incoming.on_backend, m->ghosts * row_bytes);
}

/* ---- Products ---- */

static resident_matrix diagonal_block(const resident_matrix *a)
{
    resident_matrix block = *a;
    block.remote = NULL;
    return block;
}

static ritz_status recur(const resident_matrix *a, const recurrence *r)
{
    remote *m = (remote *)a->remote;
    const resident_matrix block = diagonal_block(a);
    const int64_t row_bytes = (int64_t)r->width * float_bytes(r->type) * SCALAR_PARTS;
    if (m->rows == 0 || r->width == 0)
        return RITZ_OK;
    TRY(start_exchange(m, r->type, r->width, r->x));
    TRY(finish_exchange(m, row_bytes, resident_recur(&block, r)));
    for (int k = 0; k < STRETCHES; k++) {
        const recurrence added = {.type = r->type,
                                  .width = r->width,
                                  .alpha = r->alpha,
                                  .beta = 1,
                                  .x = m->incoming.on_backend,
                                  .y = (char *)r->y + m->firsts[k] * row_bytes};
        if (m->stretches[k])
            TRY(resident_recur(m->stretches[k], &added));
    }
    return RITZ_OK;
}

static ritz_status add_stretch(const remote *m, int k, product_mode mode, view ghosts, view y)
{
    LOCAL_SCOPE(temporary);
    const view part = view_create(m->backend, &temporary, y.rows, y.columns);
    TRY(temporary.status);
    TRY(resident_multiply(m->stretches[k], mode, ghosts, part));
    return KERNEL(m->backend, add, 1, part, 1, y);
}

/* Some of this rank's rows in one piece, with the ghosts after its own columns. */
static ritz_status join_rows(scope *s, const matrix *a, int64_t first, int64_t count, matrix **joined)
{
    const matrix *const parts[] = {a, a->coupling};
    int64_t entries = 0;
    for (int part = 0; part < LENGTH(parts); part++)
        entries += parts[part]->offsets[first + count] - parts[part]->offsets[first];
    TRY(matrix_create_sparse(s, count, a->rows + a->coupling->columns, entries, joined));
    matrix *j = *joined;
    for (int64_t i = 0, next = j->offsets[0] = 0; i < count; j->offsets[++i] = next) {
        for (int part = 0; part < LENGTH(parts); part++) {
            const matrix_row row = matrix_row_at(parts[part], first + i);
            for (int64_t p = 0; p < row.count; p++, next++) {
                j->indices[next] = (int32_t)(row_column(row, p) + part * a->rows);
                j->values[next] = row.values[p];
            }
        }
    }
    return RITZ_OK;
}

/* Rounding the two parts of a row before they cancel would undo the compensation. */
static ritz_status redo_stretch(const resident_matrix *a, int k, view x, view ghosts, view y)
{
    LOCAL_SCOPE(temporary);
    const remote *m = (const remote *)a->remote;
    matrix *joined = NULL;
    resident_matrix *resident = NULL;
    TRY(join_rows(&temporary, a->host, m->firsts[k], y.rows, &joined));
    TRY(resident_create(&temporary, m->backend, joined, &resident));
    const view both = view_create(m->backend, &temporary, joined->columns, x.columns);
    TRY(temporary.status);
    TRY(KERNEL(m->backend, add, 1, x, 0, view_rows(both, 0, x.rows)));
    TRY(KERNEL(m->backend, add, 1, ghosts, 0, view_rows(both, x.rows, ghosts.rows)));
    return resident_multiply(resident, PRODUCT_COMPENSATED, both, y);
}

static ritz_status multiply(const resident_matrix *a, product_mode mode, view x, view y)
{
    remote *m = (remote *)a->remote;
    const resident_matrix block = diagonal_block(a);
    if (m->rows == 0)
        return RITZ_OK;
    if (mode == PRODUCT_PLAIN && !a->is_dense)
        return recur(a, &(recurrence){.width = (int)x.columns, .alpha = 1, .x = x.data, .y = y.data});
    TRY(start_exchange(m, FLOAT64, (int)x.columns, x.data));
    TRY(finish_exchange(m, x.columns * (int64_t)sizeof *x.data, resident_multiply(&block, mode, x, y)));
    const view ghosts = view_packed((scalar *)m->incoming.on_backend, m->ghosts, x.columns);
    for (int k = 0; k < STRETCHES; k++) {
        if (!m->stretches[k])
            continue;
        const view rows = view_rows(y, m->firsts[k], m->stretches[k]->host->rows);
        TRY(mode == PRODUCT_COMPENSATED && !a->is_dense ? redo_stretch(a, k, x, ghosts, rows)
                                                        : add_stretch(m, k, mode, ghosts, rows));
    }
    return RITZ_OK;
}

/* ---- Setting up ---- */

/* A format that the user has asked for is meant for the diagonal block. */
static ritz_status tune(scope *s, remote_part *part, const product_use *use)
{
    remote *m = (remote *)part;
    product_use own = *use;
    own.format = RITZ_FORMAT_AUTO;
    for (int k = 0; k < STRETCHES; k++)
        if (m->stretches[k])
            TRY(resident_tune(s, m->stretches[k], &own));
    own.format = RITZ_FORMAT_CSR;
    return m->pick && use->type == FLOAT32 ? resident_tune(s, m->pick, &own) : RITZ_OK;
}

static ritz_status create(scope *s, remote description, remote **made)
{
    description.buffer_memory = scope_child(s);
    description.row_room = 0;
    *made = NEW(s, remote, 1);
    TRY(s->status);
    **made = description;
    const matrix *pick = description.halo->pick;
    return pick->rows > 0 ? resident_create(s, description.backend, pick, &(*made)->pick) : RITZ_OK;
}

static ritz_status scale(scope *s, const resident_matrix *a, const double *factors, remote_part **result)
{
    remote *m = (remote *)a->remote, *scaled = NULL;
    TRY(start_exchange(m, FLOAT64, 1, factors));
    TRY(finish_exchange(m, sizeof *factors, RITZ_OK));
    TRY(create(s, *m, &scaled));
    for (int k = 0; k < STRETCHES; k++) {
        if (!m->stretches[k])
            continue;
        csr_view entries = m->stretches[k]->sparse;
        scalar *values = NEW_ON(m->backend, s, scalar, entries.entries);
        TRY(s->status);
        TRY(KERNEL_OF(m->backend, filter, scale_entries, &entries,
                      (scales){factors + m->firsts[k], (double *)m->incoming.on_backend}, values));
        entries.values = values;
        TRY(resident_wrap(s, m->backend, &entries, false, &scaled->stretches[k]));
    }
    *result = &scaled->calls;
    return RITZ_OK;
}

static row_range longest_gap(const matrix *c)
{
    row_range longest = {0, 0};
    for (int64_t i = 0, first = 0; i < c->rows; i++) {
        if (matrix_row_at(c, i).count > 0)
            first = i + 1;
        else if (i + 1 - first > longest.end - longest.first)
            longest = (row_range){first, i + 1};
    }
    return longest;
}

static ritz_status take_stretch(scope *s, const matrix *c, row_range range, backend *b,
                                resident_matrix **stretch)
{
    if (range.first == range.end)
        return RITZ_OK;
    if (range.end - range.first == c->rows)
        return resident_create(s, b, c, stretch);
    const int64_t rows = range.end - range.first, skipped = c->offsets[range.first];
    matrix *part = NEW(s, matrix, 1);
    int64_t *offsets = NEW(s, int64_t, rows + 1);
    TRY(s->status);
    for (int64_t i = 0; i <= rows; i++)
        offsets[i] = c->offsets[range.first + i] - skipped;
    *part = (matrix){.kind = MATRIX_SPARSE,
                     .rows = rows,
                     .columns = c->columns,
                     .offsets = offsets,
                     .indices = c->indices + skipped,
                     .values = c->values + skipped};
    return resident_create(s, b, part, stretch);
}

ritz_status halo_connect(scope *s, resident_matrix *a)
{
    const matrix *c = a->host->coupling;
    const row_range gap = longest_gap(c), ranges[STRETCHES] = {{0, gap.first}, {gap.end, c->rows}};
    remote *m = NULL;
    TRY(create(s,
               (remote){.calls = {tune, recur, multiply, scale},
                        .ranks = matrix_ranks(a->host),
                        .halo = a->host->share->halo,
                        .backend = a->backend,
                        .rows = c->rows,
                        .ghosts = c->columns},
               &m));
    for (int k = 0; k < STRETCHES; k++) {
        m->firsts[k] = ranges[k].first;
        TRY(take_stretch(s, c, ranges[k], a->backend, &m->stretches[k]));
    }
    a->remote = &m->calls;
    return RITZ_OK;
}
