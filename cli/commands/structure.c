#include "commands/structure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ranks.h"

enum { KEY_DOFS = 640, KEY_FIX, KEY_MESH, KEY_VECTORS };
enum { MOST_PICTURES = 6, TITLE_BYTES = 80 };

static const struct argp_option options[] = {
    {"dofs", KEY_DOFS, "FILE", 0,
     "the .dof or .mapping file that labels the unknowns (default: the one beside K)", 0},
    {"fix", KEY_FIX, "FILE", 0,
     "unknowns to hold, one a line: node.direction, node.all, or a row counted from 1", 0},
    {"mesh", KEY_MESH, "FILE", 0,
     "the deck of Abaqus, CalculiX or Nastran, or none (default: the .inp beside K)", 0},
    {"vectors", KEY_VECTORS, "FILE", 0, "write the shapes to .npy, .mtx or .csv, or with the mesh to .vtu",
     0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    structure_request *r = state->input;
    switch (key) {
    case KEY_DOFS:
        r->options.labels_path = text;
        return 0;
    case KEY_FIX:
        r->options.fixed_path = text;
        return 0;
    case KEY_MESH:
        r->options.mesh_path = text;
        return 0;
    case KEY_VECTORS:
        r->vectors = text;
        return 0;
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &r->options.solver;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {.options = options, .parser = parse, .children = solver_options};
const struct argp_child structure_options[] = {{.argp = &parser}, {0}};

bool is_mesh_file(const char *path)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && strcasecmp(ending, ".vtu") == 0;
}

ritz_modes_options structure_solve_options(const session *s, const structure_request *r, progress_bar *bar)
{
    ritz_modes_options o = r->options;
    o.needs_mesh = is_mesh_file(r->vectors);
    o.solver.format = s->options.format;
    o.solver.values_only = !r->vectors && !s->options.plot;
    o.solver.progress = progress_update;
    o.solver.progress_user = bar;
    return o;
}

static int check_outputs_against(const session *s, const char *vectors, const char *input)
{
    const int status = check_plot(s->options.plot, input);
    if (status != 0 || !vectors)
        return status;
    if (!is_mesh_file(vectors))
        return check_output(vectors, input);
    return check_distinct(vectors, input) ? EXIT_USAGE : exit_status(ritz_check_text_output(vectors));
}

int check_structure_outputs(const session *s, const structure_request *r, const char *const *inputs,
                            int count)
{
    const char *common[] = {s->options.operands[0], s->options.operands[1], r->options.labels_path,
                            r->options.fixed_path, r->options.mesh_path};
    int status = 0;
    for (int i = -count; status == 0 && i < (int)(sizeof common / sizeof *common); i++)
        status = check_outputs_against(s, r->vectors, i < 0 ? inputs[count + i] : common[i]);
    return status;
}

/* A complex shape is drawn at the instant of its widest swing. */
static void take_real_part(int64_t count, double *motions)
{
    double along = 0, across = 0;
    for (int64_t i = 0; i < count; i++) {
        along += motions[2 * i] * motions[2 * i] - motions[2 * i + 1] * motions[2 * i + 1];
        across += 2 * motions[2 * i] * motions[2 * i + 1];
    }
    const double phase = atan2(across, along) / 2, cosine = cos(phase), sine = sin(phase);
    for (int64_t i = 0; i < count; i++)
        motions[i] = cosine * motions[2 * i] + sine * motions[2 * i + 1];
}

static int draw_shapes(const char *path, const structure_pictures *p, const ritz_mesh_arrays *surface,
                       double *motions)
{
    plot_panel panels[MOST_PICTURES + 2];
    char titles[MOST_PICTURES][TITLE_BYTES];
    int count = 0;
    for (int64_t mode = p->first_drawn; mode < p->shapes.count && count < MOST_PICTURES; mode++, count++) {
        double *own = motions + 3 * surface->node_count * count;
        CHECK(ritz_mesh_motions(p->mesh, &p->shapes, mode, own));
        if (p->shapes.is_complex)
            take_real_part(3 * surface->node_count, own);
        snprintf(titles[count], TITLE_BYTES, "Mode %" PRId64 ": %.5g%s", mode + 1, p->shown[mode], p->unit);
        panels[count] = (plot_panel){.title = titles[count], .surface = surface, .motions = own};
    }
    memcpy(panels + count, p->panels, (size_t)p->panel_count * sizeof *panels);
    return plot_write(path, p->title, panels, count + p->panel_count);
}

static int write_plot(const char *path, const structure_pictures *p)
{
    ritz_mesh *surface = NULL;
    if (!p->mesh)
        return plot_write(path, p->title, p->panels, p->panel_count);
    CHECK(ritz_mesh_surface(p->mesh, &surface));
    const ritz_mesh_arrays arrays = ritz_mesh_get_arrays(surface);
    double *motions = malloc(3 * (size_t)arrays.node_count * (MOST_PICTURES + 1) * sizeof *motions);
    const int status =
        motions ? draw_shapes(path, p, &arrays, motions) : complain(EXIT_MACHINE, "out of memory");
    free(motions);
    ritz_mesh_free(surface);
    return status;
}

int write_pictures(const session *s, const structure_request *r, structure_pictures p)
{
    const bool writes_mesh = is_mesh_file(r->vectors) && p.shapes.count > 0;
    double *whole = NULL;
    int status = p.mesh && (writes_mesh || s->options.plot)
                     ? ranks_gather(s, p.shapes.order, p.shapes.count, p.shapes.vectors, &whole)
                     : 0;
    p.shapes.vectors = whole ? whole : p.shapes.vectors;
    if (status == 0 && ranks_is_first()) {
        const int written = writes_mesh ? exit_status(ritz_mesh_write(p.mesh, &p.shapes, r->vectors)) : 0;
        const int drawn = s->options.plot ? write_plot(s->options.plot, &p) : 0;
        status = written ? written : drawn;
    }
    free(whole);
    return s->spans_ranks ? ranks_agree(status) : status;
}
