/* The grids, coordinate systems and elements of Nastran bulk data. */
#include "io/meshes/bulk.h"

#include "base/arithmetic.h"
#include "io/meshes/meshes.h"
#include "io/numbering.h"

#define SYSTEM_CARDS "CORD1R|CORD1C|CORD1S|CORD2R|CORD2C|CORD2S"

enum { DEEPEST_SYSTEM = 200 };

typedef struct {
    const char *names;
    ritz_cell_type linear, quadratic;
    int first_field;
} element_card;

static const element_card element_cards[] = {
    {"CTETRA", RITZ_TETRA, RITZ_TETRA10, 2},
    {"CHEXA", RITZ_HEXAHEDRON, RITZ_HEXAHEDRON20, 2},
    {"CQUAD4|CQUADR|CSHEAR", RITZ_QUAD, RITZ_QUAD, 2},
    {"CTRIA3|CTRIAR", RITZ_TRIANGLE, RITZ_TRIANGLE, 2},
    {"CPENTA", RITZ_WEDGE, RITZ_WEDGE15, 2},
    {"CPYRAM|CPYRA", RITZ_PYRAMID, RITZ_PYRAMID13, 2},
    {"CQUAD8|CQUAD", RITZ_QUAD, RITZ_QUAD8, 2},
    {"CTRIA6", RITZ_TRIANGLE, RITZ_TRIANGLE6, 2},
    {"CBAR|CBEAM|CBEND|CROD|CTUBE|CBUSH|CBUSH1D|CGAP|CVISC", RITZ_LINE, RITZ_LINE, 2},
    {"CONROD|PLOTEL", RITZ_LINE, RITZ_LINE, 1},
    {"CONM1|CONM2", RITZ_VERTEX, RITZ_VERTEX, 1},
};

typedef struct {
    const bulk_card *card; /* null until one defines it */
    int first_field;
    bool is_known;
    vector3 origin;
    axes axes;
} coordinate_system;

typedef struct {
    bulk_deck deck;
    draft draft;
    numbering system_numbers;
    list *systems;
    const bulk_card *defaults; /* GRDSET, or null */
    const bulk_card **grids;   /* of each node */
    origin where;              /* of the card in hand */
} bulk_reader;

static const element_card *element_card_of(span name)
{
    for (const element_card *e = element_cards; e < element_cards + LENGTH(element_cards); e++)
        if (span_is_any(name, e->names))
            return e;
    return NULL;
}

static bool is_wanted(span name)
{
    return span_is_any(name, "GRID|GRDSET|" SYSTEM_CARDS) || element_card_of(name) ||
           bulk_is_constraint(name);
}

/* ---- Nodes and cells, as they are listed ---- */

static ritz_status point_at(const bulk_reader *r, const bulk_card *c, int field, vector3 *point)
{
    *point = (vector3){0};
    for (int d = 0; d < 3; d++)
        TRY(bulk_real(&r->deck, c, field + d, &point->at[d]));
    return RITZ_OK;
}

/* One that lacks a middle node keeps only its corners. Nastran lists the upright edges of a prism second. */
static ritz_status add_element(bulk_reader *r, const bulk_card *c, const element_card *e)
{
    const cell_shape shape = cell_shape_of(e->quadratic);
    const int sides = e->linear == RITZ_HEXAHEDRON || e->linear == RITZ_WEDGE ? shape.corners / 2 : 0;
    int64_t nodes[MOST_CELL_NODES] = {0};
    bool is_complete = true;
    for (int i = 0; i < shape.nodes; i++) {
        const int ring = sides > 0 ? i / sides : 0;
        int64_t *node = nodes + i + (ring == 3 ? sides : ring == 4 ? -sides : 0);
        TRY(bulk_integer(&r->deck, c, e->first_field + i, node));
        is_complete &= *node != 0;
    }
    if (e->linear == RITZ_LINE && !is_complete) /* a bush to the ground */
        return RITZ_OK;
    return draft_add_cell(&r->draft, c->where, is_complete ? e->quadratic : e->linear, nodes);
}

static ritz_status system_of(bulk_reader *r, int64_t number, coordinate_system **s)
{
    int32_t position = 0;
    TRY(numbering_find_label(&r->system_numbers, (ritz_label){number, 0}, &position));
    if (position == r->systems->count)
        TRY(list_append(r->systems, &(coordinate_system){.is_known = number == 0, .axes = global_axes()}, 1));
    *s = ITEMS(r->systems, coordinate_system) + position;
    return RITZ_OK;
}

/* A CORD1 may define two. */
static ritz_status add_systems(bulk_reader *r, const bulk_card *c)
{
    for (int field = 0; field < (c->name[4] == '1' ? least(c->count, 8) : 1); field += 4) {
        int64_t number = 0;
        coordinate_system *s = NULL;
        TRY(bulk_integer(&r->deck, c, field, &number));
        if (number < 1)
            return FAIL(RITZ_BAD_INPUT, "the number of a coordinate system must be positive");
        TRY(system_of(r, number, &s));
        *s = (coordinate_system){.card = c, .first_field = field};
    }
    return RITZ_OK;
}

static ritz_status add_listed(bulk_reader *r, const bulk_card *c)
{
    int64_t number = 0;
    vector3 point;
    if (bulk_is(c, "GRID")) {
        TRY(bulk_integer(&r->deck, c, 0, &number));
        TRY(point_at(r, c, 2, &point));
        return draft_add_node(&r->draft, number, point);
    }
    const element_card *e = element_card_of((span){c->name, strchr(c->name, '\0')});
    r->defaults = bulk_is(c, "GRDSET") ? c : r->defaults;
    return e ? add_element(r, c, e) : bulk_is(c, SYSTEM_CARDS) ? add_systems(r, c) : RITZ_OK;
}

/* PLOTEL only draws a line, so its grids may have no unknowns. */
static ritz_status add_nodes_and_cells(bulk_reader *r)
{
    const bulk_card *cards = r->deck.cards->items, *end = cards + r->deck.cards->count;
    int64_t interpolations = 0;
    for (int draws = 0; draws < 2; draws++) {
        r->draft.structural_cells = draws ? r->draft.types->count : 0;
        for (const bulk_card *c = cards; c < end; c++) {
            interpolations += draws && strcmp(c->name, "RBE3") == 0;
            if (draws == (strcmp(c->name, "PLOTEL") == 0))
                TRY(at_origin(c->where, add_listed(r, c)));
        }
    }
    return draft_close_nodes(&r->draft, interpolations);
}

/* ---- Coordinate systems, which may rest on grids and on each other ---- */

static ritz_status grid_field(const bulk_reader *r, int32_t node, int field, int64_t *value)
{
    *value = 0;
    if (r->defaults)
        TRY(bulk_integer(&r->deck, r->defaults, field, value));
    return bulk_integer(&r->deck, r->grids[node], field, value);
}

static char kind_of(const coordinate_system *s)
{
    return (char)(s->card ? s->card->name[5] : 'R');
}

/* Angles are in degrees: (r, θ, z) in a cylinder, and (r, θ from the z axis, φ) in a sphere. */
static vector3 basic_point(const coordinate_system *s, vector3 p)
{
    const double r = p.at[0], theta = p.at[1] * (M_PI / 180), phi = p.at[2] * (M_PI / 180);
    if (kind_of(s) == 'C')
        p = (vector3){{r * cos(theta), r * sin(theta), p.at[2]}};
    else if (kind_of(s) == 'S')
        p = (vector3){{r * sin(theta) * cos(phi), r * sin(theta) * sin(phi), r * cos(theta)}};
    return plus(s->origin, 1, to_global(&s->axes, p));
}

static axes axes_at(const coordinate_system *s, vector3 point)
{
    const vector3 p = to_local(&s->axes, minus(point, s->origin));
    const double across = hypot(p.at[0], p.at[1]);
    const double turn = across > 1e-12 * norm(p) ? atan2(p.at[1], p.at[0]) : 0, tilt = atan2(across, p.at[2]);
    const vector3 out = to_global(&s->axes, (vector3){{cos(turn), sin(turn), 0}}), up = s->axes.along[2];
    if (kind_of(s) == 'C')
        return (axes){{out, cross(up, out), up}};
    if (kind_of(s) == 'S')
        return (axes){{plus(times(sin(tilt), out), cos(tilt), up),
                       plus(times(cos(tilt), out), -sin(tilt), up), cross(up, out)}};
    return s->axes;
}

static ritz_status find_system(bulk_reader *r, int64_t number, int depth, coordinate_system *found);

static ritz_status locate_grid(bulk_reader *r, int32_t node, int depth, vector3 *point)
{
    int64_t number = 0;
    coordinate_system s;
    TRY(grid_field(r, node, 1, &number));
    TRY(point_at(r, r->grids[node], 2, point));
    if (number == 0)
        return RITZ_OK;
    TRY(find_system(r, number, depth, &s));
    *point = basic_point(&s, *point);
    return RITZ_OK;
}

/* Its origin, a point on its z axis, and one in its xz plane. */
static ritz_status defining_point(bulk_reader *r, const coordinate_system *s, int which, int depth,
                                  vector3 *point)
{
    const bool by_grids = s->card->name[4] == '1';
    int64_t number = 0;
    int32_t node = 0;
    coordinate_system reference;
    TRY(bulk_integer(&r->deck, s->card, by_grids ? s->first_field + 1 + which : 1, &number));
    if (by_grids) {
        TRY(draft_find(&r->draft, number, &node));
        return locate_grid(r, node, depth + 1, point);
    }
    TRY(find_system(r, number, depth + 1, &reference));
    TRY(point_at(r, s->card, 2 + 3 * which, point));
    *point = basic_point(&reference, *point);
    return RITZ_OK;
}

static ritz_status find_system(bulk_reader *r, int64_t number, int depth, coordinate_system *found)
{
    coordinate_system *s = NULL;
    TRY(system_of(r, number, &s));
    *found = *s;
    if (s->is_known)
        return RITZ_OK;
    if (!s->card || depth > DEEPEST_SYSTEM)
        return FAIL(RITZ_BAD_INPUT, "the coordinate system %" PRId64 " %s", number,
                    s->card ? "rests on itself" : "is not defined by a CORD1 or CORD2 card");
    const origin before = r->where;
    vector3 points[3];
    r->where = s->card->where;
    for (int i = 0; i < 3; i++)
        TRY(defining_point(r, found, i, depth, &points[i]));
    if (!axes_from(2, minus(points[1], points[0]), minus(points[2], points[0]), &found->axes))
        return FAIL(RITZ_BAD_INPUT, "the three points of the coordinate system %" PRId64 " lie on a line",
                    number);
    r->where = before;
    found->origin = points[0];
    found->is_known = true;
    TRY(system_of(r, number, &s));
    *s = *found;
    return RITZ_OK;
}

/* A CD of −1 marks a grid of a fluid. */
static ritz_status place_grid(bulk_reader *r, int32_t node)
{
    vector3 *point = ITEMS(r->draft.coordinates, vector3) + node;
    int64_t number = 0, held = 0;
    coordinate_system s;
    TRY(locate_grid(r, node, 0, point));
    if (!isfinite(norm(*point)))
        return FAIL(RITZ_BAD_INPUT, "the grid lies too far out");
    TRY(grid_field(r, node, 5, &number));
    TRY(grid_field(r, node, 6, &held));
    if (number > 0) {
        TRY(find_system(r, number, 0, &s));
        TRY(draft_set_axes(&r->draft, node, axes_at(&s, *point)));
    }
    return bulk_hold(&r->draft, node, held);
}

static ritz_status place_grids(bulk_reader *r)
{
    const bulk_card *cards = r->deck.cards->items;
    r->grids = NEW(r->draft.memory, const bulk_card *, r->draft.mesh->arrays.node_count);
    TRY(r->draft.memory->status);
    for (const bulk_card *c = cards; c < cards + r->deck.cards->count; c++)
        if (strcmp(c->name, "GRID") == 0)
            r->grids[*mesh_slot(r->draft.mesh, (int64_t)ITEMS(r->deck.values, double)[c->first])] = c;
    for (int32_t node = 0; node < r->draft.mesh->arrays.node_count; node++) {
        r->where = r->grids[node]->where;
        const ritz_status status = place_grid(r, node);
        TRY(at_origin(r->where, status));
    }
    return RITZ_OK;
}

ritz_status bulk_read(scope *s, source *in, mesh **result)
{
    bulk_reader r = {.systems = NEW_LIST(in->memory, coordinate_system)};
    TRY(draft_create(s, in->memory, in->path, &r.draft));
    TRY(numbering_create(in->memory, &r.system_numbers));
    TRY(bulk_read_cards(in, is_wanted, &r.deck));
    const bulk_card *cards = r.deck.cards->items, *end = cards + r.deck.cards->count;
    TRY(add_nodes_and_cells(&r));
    TRY(place_grids(&r));
    for (const bulk_card *c = cards; c < end; c++)
        if (bulk_is_constraint((span){c->name, strchr(c->name, '\0')}))
            TRY(at_origin(c->where, bulk_add_constraint(&r.deck, c, &r.draft)));
    r.draft.mesh->is_whole_job = r.deck.has_control;
    *result = draft_finish(&r.draft);
    return RITZ_OK;
}
