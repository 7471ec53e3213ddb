#include "sparse/formats.h"

#include "base/arithmetic.h"
#include "sparse/csr.h"

enum { CACHED_BYTES = 1 << 20, CACHE_LINE = 64, GRID_ENTRIES = 1 << 12 };

typedef struct {
    scope *memory;
    backend *backend;
    sparse_survey *survey;
    const product_use *use;
    layout_conversion c;
} builder;

static ritz_status run(const builder *w, conversion_step step, int64_t count)
{
    TRY(w->memory->status);
    return KERNEL_OF(w->backend, sparse, convert, step, &w->c, count);
}

static int64_t groups_of(int64_t count, int64_t size)
{
    return round_up(count, size) / size;
}

static void *new_values(const builder *w, int64_t count)
{
    return backend_allocate(w->backend, w->memory, count, (size_t)float_bytes(w->c.to.value_type));
}

static ritz_status find_grid(builder *w)
{
    row_layout *rows = &w->c.to.rows;
    if (!w->backend->tuning->has_warps || w->use->width == 1 || w->survey->a.entries < GRID_ENTRIES)
        return RITZ_OK;
    return survey_grid(w->survey, rows->size, &rows->grid);
}

static ritz_status list_long_rows(builder *w)
{
    const csr_view *a = &w->survey->a;
    row_layout *rows = &w->c.to.rows;
    rows->longer_than = 128 + (a->entries < FILLS_A_GPU ? 32 : 8) * (a->entries / a->rows);
    if (!w->backend->tuning->has_warps || w->survey->longest <= rows->longer_than)
        return RITZ_OK;
    rows->long_rows = NEW_ON(w->backend, w->memory, int32_t, a->entries / rows->longer_than);
    w->c.tallies = tallies_create(w->backend, w->memory, 1);
    TRY(run(w, STEP_LIST_LONG_ROW, a->rows));
    return backend_download(w->backend, w->c.tallies, &rows->long_count, sizeof rows->long_count);
}

static ritz_status build_rows(builder *w)
{
    const csr_view *a = &w->survey->a;
    w->c.to.rows = layout_plain(a).rows;
    if (a->entries == 0)
        return RITZ_OK;
    if (w->c.to.value_type == FLOAT32) {
        w->c.to.rows.values = new_values(w, a->entries);
        TRY(run(w, STEP_COPY_VALUE, a->entries));
    }
    TRY(list_long_rows(w));
    return find_grid(w);
}

static ritz_status build_groups(builder *w)
{
    const row_layout *rows = &w->c.to.rows;
    group_layout *g = &w->c.to.groups;
    if (!w->backend->tuning->has_warps || rows->size > 3 ||
        !groups_suit((int64_t)w->use->width * float_bytes(w->use->type)) ||
        w->survey->a.columns / rows->size > UINT32_MAX >> GROUP_ROWS)
        return RITZ_OK;
    const int64_t line = rows->grid.line, plane = rows->grid.plane,
                  along = line >= 14  ? 4
                          : line >= 4 ? 2
                                      : 1;
    g->count = groups_of(rows->count, GROUP_ROWS);
    if (line > 0)
        g->count = groups_of(line, 2 * along) * GROUP_TILE * groups_of(rows->count, plane) *
                   round_up(groups_of(groups_of(plane, line), 2 * (GROUP_TILE / along)), GROUP_BAND);
    g->members = NEW_ON(w->backend, w->memory, int32_t, g->count * GROUP_ROWS);
    g->offsets = NEW_ON(w->backend, w->memory, int64_t, g->count + 1);
    g->block_offsets = NEW_ON(w->backend, w->memory, int64_t, g->count + 1);
    w->c.parameter = along;
    int64_t columns = 0, blocks = 0;
    TRY(run(w, STEP_COUNT_GROUP, g->count));
    TRY(KERNEL_OF(w->backend, algebra, lengths_to_offsets, g->count, g->offsets, &columns));
    TRY(KERNEL_OF(w->backend, algebra, lengths_to_offsets, g->count, g->block_offsets, &blocks));
    if (5 * columns > 4 * blocks) { /* the members share too few columns */
        g->count = 0;
        return RITZ_OK;
    }
    g->columns = NEW_ON(w->backend, w->memory, uint32_t, columns);
    g->values = new_values(w, blocks * padded_block(rows->size, float_bytes(w->c.to.value_type)));
    return run(w, STEP_FILL_GROUP, g->count);
}

static ritz_status build_blocks(builder *w)
{
    row_layout *rows = &w->c.to.rows;
    const int size = rows->size = w->survey->block_size;
    if (size == 1)
        return build_rows(w);
    rows->count = w->survey->a.rows / size;
    w->c.counts = rows->offsets = NEW_ON(w->backend, w->memory, int64_t, rows->count + 1);
    w->c.parameter = 1;
    TRY(run(w, STEP_COUNT_BLOCKS, rows->count));
    TRY(KERNEL_OF(w->backend, algebra, lengths_to_offsets, rows->count, rows->offsets, &rows->blocks));
    rows->indices = NEW_ON(w->backend, w->memory, int32_t, rows->blocks);
    rows->values = new_values(w, rows->blocks * size * size);
    TRY(run(w, STEP_FILL_BLOCKS, rows->count));
    TRY(find_grid(w));
    return build_groups(w);
}

/* A negative length gives SELL. */
static ritz_status build_slices(builder *w, int64_t length)
{
    slice_layout *slices = &w->c.to.slices;
    w->c.to.by = BY_SLICES;
    if (length < 0 && w->survey->slices.order)
        slices->order = NEW_ON(w->backend, w->memory, int32_t, w->survey->a.rows);
    TRY(slices_measure(w->memory, w->survey, length, slices));
    const int64_t places = slices->steps * slices->height;
    slices->indices = backend_allocate(w->backend, w->memory, places, slices->narrow ? 2 : 4);
    slices->values = new_values(w, places);
    return run(w, STEP_FILL_SLICE, slices->count * slices->height);
}

static ritz_status build_diagonals(builder *w)
{
    const sparse_survey *v = w->survey;
    diagonal_layout *d = &w->c.to.diagonals;
    w->c.to.by = BY_DIAGONALS;
    d->mirrored = v->symmetric;
    d->count = d->mirrored ? v->upper_diagonals : v->diagonals;
    d->distances = NEW_ON(w->backend, w->memory, int32_t, d->count);
    d->values = new_values(w, round_up(v->a.rows, DIAGONAL_TILE) * d->count);
    w->c.counts = v->diagonal_numbers;
    w->c.parameter = v->below;
    TRY(run(w, STEP_LIST_DIAGONAL, v->below + v->above + 1));
    return run(w, STEP_FILL_DIAGONALS, v->a.rows);
}

static ritz_status build_stream(builder *w, int64_t left_out)
{
    stream_layout *s = &w->c.to.stream;
    const int64_t rows = w->survey->a.rows;
    if (w->c.to.by != BY_SLICES)
        w->c.to.by = BY_STREAM;
    w->c.parameter = left_out;
    s->starts = NEW_ON(w->backend, w->memory, int64_t, rows + 1);
    TRY(run(w, STEP_COUNT_ITEMS, rows));
    TRY(KERNEL_OF(w->backend, algebra, lengths_to_offsets, rows, s->starts, &s->items));
    const int64_t places = round_up(s->items, STREAM_TILE);
    s->tiles = places / STREAM_TILE;
    s->first_rows = NEW_ON(w->backend, w->memory, int32_t, s->tiles + 1);
    s->indices = NEW_ON(w->backend, w->memory, int32_t, places);
    s->values = new_values(w, places);
    if (w->c.to.format != RITZ_FORMAT_MERGE)
        s->owners = NEW_ON(w->backend, w->memory, int32_t, places);
    return run(w, STEP_FILL_STREAM, places / STREAM_RUN + 1);
}

/* Turns the number of columns in each class into the class's first rank, for as many classes as fit. Returns
 * the last of them. */
static int64_t rank_classes(int64_t classes[USE_CLASSES], int64_t room, int64_t *ranked)
{
    int64_t uses = USE_CLASSES;
    for (*ranked = 0; uses > 1 && *ranked + classes[uses - 1] <= room; uses--) {
        const int64_t count = classes[uses - 1];
        classes[uses - 1] = *ranked;
        *ranked += count;
    }
    return uses;
}

/* Hubs among the rows are the sign of hubs among the columns. The CPU ranks every column that is used, and
 * so needs only the packed x. */
static ritz_status find_hot_columns(builder *w)
{
    backend *b = w->backend;
    const sparse_survey *v = w->survey;
    const bool ranks_all = b->tuning->hot_bytes == 0;
    const int64_t row_bytes = (int64_t)w->use->width * float_bytes(w->use->type);
    if (!survey_is_skewed(v) || v->a.columns * row_bytes < CACHED_BYTES || v->a.columns > INT32_MAX / 2 ||
        v->a.entries < 4 * v->a.columns || (ranks_all && row_bytes >= CACHE_LINE))
        return RITZ_OK;
    int64_t classes[USE_CLASSES];
    w->c.counts = tallies_create(b, v->memory, v->a.columns);
    w->c.tallies = tallies_create(b, v->memory, USE_CLASSES);
    TRY(v->memory->status);
    w->c.parameter = v->symmetric;
    TRY(run(w, STEP_COUNT_COLUMN, v->symmetric ? v->a.rows : v->a.entries));
    TRY(run(w, STEP_TALLY_COLUMN, v->a.columns));
    TRY(backend_download(b, w->c.tallies, classes, sizeof classes));
    const int64_t room = ranks_all ? v->a.columns : least(v->a.columns / 4, b->tuning->hot_bytes / row_bytes);
    w->c.parameter = rank_classes(classes, room, &w->c.to.hot.count);
    TRY(backend_upload(b, classes, w->c.tallies, sizeof classes));
    w->c.to.hot.columns = NEW_ON(b, w->memory, int32_t, w->c.to.hot.count);
    return run(w, STEP_RANK_COLUMN, v->a.columns);
}

/* The CPU's few threads search the merge path as they start, so it needs no stream. */
static ritz_status build_merge(builder *w)
{
    const int64_t entries = w->survey->a.entries;
    TRY(find_hot_columns(w));
    if (w->backend->tuning->has_warps)
        return build_stream(w, 0);
    TRY(build_rows(w));
    if (w->c.to.hot.count == 0)
        return RITZ_OK;
    w->c.to.rows.indices = NEW_ON(w->backend, w->memory, int32_t, entries + INDEX_LOOKAHEAD);
    return run(w, STEP_RENUMBER, entries + INDEX_LOOKAHEAD);
}

static ritz_status build_columns(builder *w)
{
    const csr_view *a = &w->survey->a;
    column_layout *columns = &w->c.to.columns;
    w->c.to.by = BY_COLUMNS;
    TRY(csr_transpose(w->memory, w->backend, a, &columns->transposed));
    columns->values =
        w->c.to.value_type == FLOAT64 ? (void *)columns->transposed.values : new_values(w, a->entries);
    if (w->backend->tuning->has_warps)
        columns->places = NEW_ON(w->backend, w->memory, int64_t, a->entries);
    return run(w, STEP_PLACE_COLUMN, a->columns);
}

static ritz_status build_format(builder *w)
{
    const csr_view *a = &w->survey->a;
    switch (a->entries > 0 ? w->c.to.format : RITZ_FORMAT_CSR) {
    case RITZ_FORMAT_CSC:
        return build_columns(w);
    case RITZ_FORMAT_COO:
        return build_stream(w, 0);
    case RITZ_FORMAT_ELL:
        return build_slices(w, w->survey->longest);
    case RITZ_FORMAT_HYB:
        TRY(build_slices(w, format_hybrid_length(a)));
        return build_stream(w, format_hybrid_length(a));
    case RITZ_FORMAT_DIA:
        return build_diagonals(w);
    case RITZ_FORMAT_BSR:
        return build_blocks(w);
    case RITZ_FORMAT_SELL:
        return build_slices(w, -1);
    case RITZ_FORMAT_MERGE:
        return build_merge(w);
    default:
        return build_rows(w);
    }
}

ritz_status layout_build(scope *s, sparse_survey *v, ritz_format format, const product_use *use,
                         sparse_layout *built)
{
    builder w = {
        s, v->backend, v, use, {.to = {.format = format, .value_type = use_value_type(use), .csr = v->a}}};
    double bytes = 0;
    TRY(format_bytes(v, format, w.c.to.value_type, &bytes));
    if (format_explodes(&v->a, bytes))
        return FAIL(
            RITZ_BAD_INPUT, "with its padding the format %s would take %.3g GB, where csr takes %.3g GB",
            format_name(format), bytes / 1e9, (12.0 * (double)v->a.entries + 8.0 * (double)v->a.rows) / 1e9);
    if (format != RITZ_FORMAT_CSR && bytes > 64 * CACHED_BYTES)
        TRY(backend_require(v->backend, bytes, "converting the matrix"));
    TRY(build_format(&w));
    *built = w.c.to;
    return RITZ_OK;
}

double layout_bytes(const sparse_layout *a)
{
    const int64_t value = float_bytes(a->value_type), rows = a->csr.rows, size = a->rows.size;
    int64_t bytes = a->rows.blocks * (4 + size * size * value) + 8 * a->rows.count + 4 * a->hot.count;
    bytes += a->slices.steps * a->slices.height * (value + (a->slices.narrow ? 2 : 4)) + 8 * a->slices.count;
    bytes += a->slices.order ? 4 * rows : 0;
    bytes += a->diagonals.count * (rows * value + 4);
    bytes += a->stream.items * (value + (a->stream.owners ? 8 : 4)) + 4 * a->stream.tiles;
    if (a->by == BY_COLUMNS)
        bytes += a->csr.entries * (value + (a->columns.places ? 8 : 4)) + 8 * a->csr.columns;
    return (double)bytes;
}
