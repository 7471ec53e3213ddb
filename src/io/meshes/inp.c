#include "io/meshes/inp.h"

#include "base/arithmetic.h"
#include "io/meshes/meshes.h"

#define FLAT_ADVICE                                                                                          \
    "so the numbers of the export are not those of the deck. Write the input file without parts and "        \
    "assemblies, and export from that"

enum { MOST_LISTED_NODES = 27 };

typedef enum { SKIPPED, NODES, ELEMENTS, MEMBERS, RANGES, PLACEMENT, KEPT, REFUSED } data_use;

/* What in a job makes its export differ from what the program itself would solve. */
typedef struct {
    bool has_contact, has_friction, is_tied, is_perturbed, is_cyclic;
} job_facts;

typedef struct {
    inp_deck deck;
    keyword current;
    data_use use;
    named_sets *sets; /* those that the current card adds to */
    list *set;        /* may be null */
    element_kind kind;
    list *kinds; /* of each cell */
    int64_t element[1 + MOST_LISTED_NODES];
    int taken; /* of that */
    origin element_origin;
    int64_t steps, parts, instances, placement_lines;
    double placement[2][7]; /* a shift; and two points of an axis, with an angle in degrees */
    bool keeps_sets;        /* since one may name a set of the nodes of elements */
    bool is_in_part, has_exported, has_ended, exports_local_unknowns;
    job_facts job;
} inp_reader;

static ritz_status take_node(inp_reader *r, span line)
{
    int64_t number = 0;
    vector3 point = {0};
    TRY(take_integer_field(&line, &number));
    for (int d = 0; d < 3; d++)
        TRY(take_real_field(&line, &point.at[d]));
    TRY(draft_add_node(&r->deck.draft, number, point));
    return r->set ? sets_add(r->sets, r->set, (number_range){number, number, 1}) : RITZ_OK;
}

static ritz_status add_element(inp_reader *r)
{
    int64_t *nodes = r->element + 1;
    if (r->kind.type == RITZ_LINE3) { /* the deck lists the middle second */
        const int64_t middle = nodes[1];
        nodes[1] = nodes[2];
        nodes[2] = middle;
    }
    r->taken = 0;
    TRY(draft_add_cell(&r->deck.draft, r->element_origin, r->kind.type, nodes));
    TRY(list_append(r->kinds, &r->kind, 1));
    TRY(list_append(r->deck.element_numbers, r->element, 1));
    return r->set ? sets_add(r->sets, r->set, (number_range){r->element[0], r->element[0], 1}) : RITZ_OK;
}

/* A connector to the ground leaves one end blank, and so gives no cell. */
static ritz_status take_element(inp_reader *r, origin where, span line)
{
    r->element_origin = r->taken == 0 ? where : r->element_origin;
    while (line.at < line.end && r->taken <= r->kind.listed) {
        r->element[r->taken] = 0;
        TRY(take_integer_field(&line, &r->element[r->taken++]));
    }
    if (r->kind.type == RITZ_LINE && (r->taken < 3 || r->element[1] == 0 || r->element[2] == 0))
        r->taken = 0;
    return r->taken > r->kind.listed ? add_element(r) : RITZ_OK;
}

static ritz_status take_range(inp_reader *r, span line)
{
    number_range range = {.step = 1};
    TRY(take_integer_field(&line, &range.first));
    range.last = range.first;
    TRY(take_integer_field(&line, &range.last));
    TRY(take_integer_field(&line, &range.step));
    return sets_add(r->sets, r->set, range);
}

static ritz_status take_placement(inp_reader *r, span line)
{
    double *numbers = r->placement[r->placement_lines++ > 0];
    for (int i = 0; i < LENGTH(r->placement[0]); i++)
        TRY(take_real_field(&line, &numbers[i]));
    return RITZ_OK;
}

/* It is first shifted, and then turned. */
static ritz_status place_instance(inp_reader *r)
{
    vector3 shift, ends[2], *points = r->deck.draft.coordinates->items;
    memcpy(&shift, r->placement[0], sizeof shift);
    memcpy(ends, r->placement[1], sizeof ends);
    const double angle = r->placement[1][6] * (M_PI / 180), length = norm(minus(ends[1], ends[0]));
    if (angle != 0 && length == 0)
        return FAIL(RITZ_BAD_INPUT, "the instance is turned about an axis whose two points are the same");
    const vector3 axis = times(angle != 0 ? 1 / length : 0, minus(ends[1], ends[0]));
    for (int64_t i = 0; i < r->deck.draft.coordinates->count; i++) {
        const vector3 point = plus(points[i], 1, shift), across = cross(axis, minus(point, ends[0]));
        points[i] = plus(plus(point, sin(angle), across), 1 - cos(angle), cross(axis, across));
        if (!isfinite(norm(points[i])))
            return FAIL(RITZ_BAD_INPUT, "the instance lies too far out");
    }
    memset(r->placement, 0, sizeof r->placement);
    return RITZ_OK;
}

static ritz_status keep_line(inp_deck *deck, origin where, span line)
{
    const int64_t start = deck->text->count;
    TRY(list_append(deck->text, line.at, line.end - line.at));
    ITEMS(deck->cards, kept_card)[deck->cards->count - 1].line_count++;
    return list_append(deck->lines, &(kept_line){where, start, deck->text->count}, 1);
}

static ritz_status take_data(void *reader, origin where, span line)
{
    inp_reader *r = reader;
    switch (r->use) {
    case NODES:
        return take_node(r, line);
    case ELEMENTS:
        return take_element(r, where, line);
    case MEMBERS:
        return sets_add_line(r->sets, r->set, line, names_of_part(&r->current, r->is_in_part));
    case RANGES:
        return take_range(r, line);
    case PLACEMENT:
        return take_placement(r, line);
    case KEPT:
        return keep_line(&r->deck, where, line);
    case REFUSED:
        return FAIL(RITZ_BAD_INPUT,
                    "*%s makes or moves nodes or elements, which is not supported: list them one "
                    "by one, in global x, y and z",
                    r->current.name);
    default:
        return RITZ_OK;
    }
}

static ritz_status open_set(inp_reader *r, named_sets *sets, const char *parameter, data_use use)
{
    const span name = keyword_value(&r->current, parameter);
    r->sets = sets;
    r->set = NULL;
    r->use = use;
    if (!name.at && (use == MEMBERS || use == RANGES))
        return FAIL(RITZ_BAD_INPUT, "*%s gives its set no name", parameter);
    return name.at ? sets_open(sets, name, r->is_in_part, &r->set) : RITZ_OK;
}

static ritz_status start_nodes(inp_reader *r)
{
    const span system = keyword_value(&r->current, "SYSTEM");
    if (system.at && !span_is(system, "R"))
        return FAIL(RITZ_BAD_INPUT, "*NODE, SYSTEM=%s is not supported: give global x, y and z",
                    QUOTED(system));
    if (r->instances > 0 && !r->is_in_part)
        return FAIL(RITZ_BAD_INPUT, "the assembly has nodes beside those of its instance, " FLAT_ADVICE);
    return open_set(r, &r->deck.node_sets, "NSET", NODES);
}

static ritz_status start_elements(inp_reader *r)
{
    draft *d = &r->deck.draft;
    const span type = keyword_value(&r->current, "TYPE");
    if (!type.at)
        return FAIL(RITZ_BAD_INPUT, "*ELEMENT has no TYPE");
    r->kind = inp_element_kind(type);
    TRY(open_set(r, &r->deck.element_sets, "ELSET", r->kind.type ? ELEMENTS : SKIPPED));
    if (r->kind.type || d->mesh->note_count > 0)
        return RITZ_OK;
    return draft_note(
        d, scope_format(d->kept, "Elements of the type %s are left out of the shapes.", QUOTED(type)));
}

static ritz_status enter_part(inp_reader *r, const keyword *k)
{
    const bool is_instance = keyword_is(k, "INSTANCE");
    r->parts += !is_instance;
    r->instances += is_instance;
    r->is_in_part = true;
    r->use = is_instance ? PLACEMENT : SKIPPED;
    if (r->parts > 1 || r->instances > 1)
        return FAIL(RITZ_BAD_INPUT, "there are several parts or instances, " FLAT_ADVICE);
    return RITZ_OK;
}

static void observe(inp_reader *r, const keyword *k)
{
    mesh *m = r->deck.draft.mesh;
    const bool stores = keyword_is(k, "FREQUENCY") && span_is(keyword_value(k, "SOLVER"), "MATRIXSTORAGE");
    /* CalculiX also runs the decks that Abaqus/CAE writes. */
    r->deck.is_abaqus =
        !stores &&
        (r->deck.is_abaqus || keyword_is(k, "MATRIXGENERATE|PART|ASSEMBLY|PREPRINT|SUBSTRUCTUREGENERATE"));
    r->deck.has_unsorted_sets |= keyword_is(k, "NSET") && keyword_value(k, "UNSORTED").at;
    r->has_exported |= stores || keyword_is(k, "MATRIXGENERATE");
    r->has_ended = r->has_exported && keyword_is(k, "ENDSTEP");
    r->exports_local_unknowns |= stores && span_is(keyword_value(k, "GLOBAL"), "NO");
    r->is_in_part &= !keyword_is(k, "ENDPART|ENDINSTANCE");
    r->steps += keyword_is(k, "STEP");
    r->job.has_contact |= keyword_is(k, "CONTACTPAIR");
    r->job.has_friction |= keyword_is(k, "FRICTION");
    r->job.is_tied |= span_is(keyword_value(k, "PRESSURE-OVERCLOSURE"), "TIED");
    r->job.is_cyclic |= keyword_is(k, "SELECTCYCLICSYMMETRYMODES");
    r->job.is_perturbed =
        keyword_is(k, "STEP") ? keyword_value(k, "PERTURBATION").at != NULL : r->job.is_perturbed;
    if (!m->unread_card &&
        keyword_is(k, "MPC|KINEMATICCOUPLING|DISTRIBUTINGCOUPLING|MODELCHANGE|PRE-TENSIONSECTION|"
                      "EMBEDDEDELEMENT|SHELLTOSOLIDCOUPLING|CYCLICSYMMETRYMODEL|FASTENER|"
                      "RETAINEDNODALDOFS|EQUATIONF"))
        m->unread_card = scope_format(r->deck.draft.kept, "*%s", k->name);
}

static ritz_status check_last_element(const inp_reader *r)
{
    if (r->taken == 0)
        return RITZ_OK;
    return FAIL(RITZ_BAD_INPUT, "element %" PRId64 " has only %d of its %d nodes", r->element[0],
                r->taken - 1, r->kind.listed);
}

static ritz_status take_keyword(void *reader, origin where, const keyword *k)
{
    inp_reader *r = reader;
    TRY(check_last_element(r));
    r->current = *k;
    r->use = SKIPPED;
    if (r->has_ended)
        return RITZ_OK;
    observe(r, k);
    if (keyword_is(k, "ENDINSTANCE"))
        return place_instance(r);
    if (keyword_is(k, "NODE"))
        return start_nodes(r);
    if (keyword_is(k, "ELEMENT"))
        return start_elements(r);
    r->keeps_sets |= keyword_is(k, "NSET") && keyword_value(k, "ELSET").at;
    if (keyword_is(k, "NSET") && r->keeps_sets && !keyword_value(k, "GENERATE").at)
        TRY(open_set(r, &r->deck.node_sets, "NSET", MEMBERS));
    else if (keyword_is(k, "NSET|ELSET"))
        return open_set(r, keyword_is(k, "NSET") ? &r->deck.node_sets : &r->deck.element_sets, k->name,
                        keyword_value(k, "GENERATE").at ? RANGES : MEMBERS);
    if (keyword_is(k, "PART|INSTANCE"))
        return enter_part(r, k);
    if (keyword_is(k, "SYSTEM|NGEN|NFILL|NCOPY|NMAP|ELGEN|ELCOPY"))
        r->use = REFUSED;
    if (!keyword_is(k,
                    "NSET|TRANSFORM|BOUNDARY|EQUATION|RIGIDBODY|SURFACE|TIE|COUPLING|KINEMATIC|DISTRIBUTING"))
        return RITZ_OK;
    r->use = KEPT;
    return list_append(r->deck.cards,
                       &(kept_card){*k, where, r->is_in_part, r->steps, r->deck.lines->count, 0}, 1);
}

static void mark_expanded_nodes(const inp_reader *r)
{
    mesh *m = r->deck.draft.mesh;
    for (int64_t cell = 0; cell < m->arrays.cell_count; cell++) {
        const element_kind kind = ITEMS(r->kinds, element_kind)[cell];
        const bool is_expanded = kind.is_expanded && !r->deck.is_abaqus;

        m->makes_nodes |= is_expanded || kind.makes_nodes;
        for (const int32_t *node = mesh_cell(m, cell); node < mesh_cell(m, cell + 1); node++) {
            m->facts[*node].is_expanded |= is_expanded;
            m->facts[*node].is_kept |= !is_expanded;
            m->facts[*node].held |= kind.is_plane ? 1 << 2 : 0;
        }
    }
}

static const char *why_unusable(const inp_reader *r)
{
    if (r->deck.is_abaqus || !r->has_exported)
        return NULL;
    if (r->job.is_cyclic)
        return "cyclic symmetry is not supported: its export is the real form of a complex pair, which has "
               "each "
               "frequency twice and no labels for half of its rows. `eig` solves it as it is";
    if (r->job.has_contact && r->job.has_friction && !r->job.is_tied && r->job.is_perturbed)
        return "contact with *FRICTION is not supported: it makes the stiffness unsymmetric, and CalculiX "
               "exports only one triangle of that. With `mesh` none, the export is solved as it is";
    return NULL;
}

ritz_status inp_read(scope *s, source *in, mesh **result)
{
    scope *memory = in->memory;
    inp_reader r = {.deck = {.element_numbers = NEW_LIST(memory, int64_t),
                             .cards = NEW_LIST(memory, kept_card),
                             .lines = NEW_LIST(memory, kept_line),
                             .text = NEW_LIST(memory, char)},
                    .kinds = NEW_LIST(memory, element_kind)};
    draft *d = &r.deck.draft;
    TRY(draft_create(s, memory, in->path, d));
    TRY(sets_create(memory, &r.deck.node_sets));
    TRY(sets_create(memory, &r.deck.element_sets));
    TRY(sets_create(memory, &r.deck.surfaces));
    TRY(keywords_walk(*in, &(keyword_visitor){take_keyword, take_data, &r, memory}));
    TRY(at_origin(r.element_origin, check_last_element(&r)));
    TRY(draft_close_nodes(d, 2 * r.deck.cards->count));
    mark_expanded_nodes(&r);
    d->has_global_unknowns = !r.deck.is_abaqus && !r.exports_local_unknowns;
    TRY(inp_read_cards(&r.deck));
    d->mesh->makes_nodes |= d->mesh->generated_count > 0 || d->mesh->unread_card;
    d->mesh->is_whole_job = r.steps > 0;
    d->mesh->unusable = why_unusable(&r);
    if (d->local_axes->count > 0 && !d->has_global_unknowns)
        TRY(draft_note(d, "At the nodes of a *TRANSFORM, the unknowns are taken to lie along its axes."));
    *result = draft_finish(d);
    return s->status;
}
