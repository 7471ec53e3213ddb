#include "commands/structure.h"

#include <stdlib.h>

#include "columns.h"
#include "ranks.h"

enum { KEY_DOFS = 640, KEY_FIX, KEY_MESH, KEY_VECTORS };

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

ritz_modes_options structure_solve_options(const session *s, const structure_request *r, progress_bar *bar)
{
    ritz_modes_options o = r->options;
    o.needs_mesh = has_ending(r->vectors, ".vtu");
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
    if (!has_ending(vectors, ".vtu"))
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

/* Only a plain array can be written without the first rank holding all of it. */
int write_structure_files(const session *s, const structure_request *r, const ritz_eig_result *eig,
                          bool has_mesh, result_writer write, const void *result)
{
    const char *vectors = eig->count > 0 ? r->vectors : NULL;
    const char *plot = eig->count > 0 || eig->converged ? s->options.plot : NULL;
    const bool streams = s->spans_ranks && (has_ending(vectors, ".npy") || has_ending(vectors, ".mtx"));
    const bool needs_all = (vectors && !streams) || (plot && has_mesh);
    ritz_eig_result whole = *eig;
    double *gathered = NULL;
    int written = streams ? write_columns(s, eig->order, vectors_of(eig), NULL, vectors) : 0;
    int status = needs_all ? ranks_gather(s, eig->order, eig->count, eig->vectors, &gathered) : 0;
    whole.vectors = gathered ? gathered : eig->vectors;
    if (status == 0 && ranks_is_first()) {
        written = vectors && !streams ? exit_status(write(result, &whole, vectors)) : written;
        status = plot ? exit_status(write(result, &whole, plot)) : 0;
    }
    free(gathered);
    return written ? written : status;
}
