/* A deformed surface, in bands of colour by how far it moves, over the outline of its place at rest.
 *
 * It is drawn into a depth buffer, and written as runs of equal pixels. So hidden faces are right, and the
 * size of the file does not go by that of the mesh. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "plot/plot_parts.h"

enum { FINENESS = 2, MARGIN = 12, LINE_RADIUS = 3, BANDS = 10, SHADES = 6 };
enum { BLANK, AT_REST, EDGE, FIRST_COLOUR, COLOURS = FIRST_COLOUR + BANDS * SHADES };

static const double swing = 0.12; /* of the diagonal of the model's box */
static const double crease = 0.7; /* the cosine past which two faces show an edge */

/* Viridis, by van der Walt and Smith (CC0), without its darkest end. */
static const unsigned band_colours[BANDS] = {0x46327e, 0x3f4889, 0x365c8d, 0x2e6e8e, 0x277f8e,
                                             0x21918c, 0x22a884, 0x4ac16d, 0xa0da39, 0xfde725};

/* To the right, downwards, and away from the eye; with z upwards. */
typedef const double camera[3][3];
static camera oblique = {
    {0.819152, 0.573576, 0}, {0.242404, -0.346189, -0.906308}, {-0.519837, 0.742404, -0.422618}};
static camera along_z = {{1, 0, 0}, {0, -1, 0}, {0, 0, -1}};

typedef struct {
    double at[3], motion; /* in pixels, and as a share of the largest */
} vertex;

typedef struct {
    float depth, normal[3];
    unsigned char colour;
} pixel;

typedef struct {
    int width, height;
    pixel *pixels;
} canvas;

static double length_of(const double *v)
{
    return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

static void paint(const canvas *c, int x, int y, vertex v, const double normal[3], bool is_at_rest)
{
    if (x < 0 || y < 0 || x >= c->width || y >= c->height)
        return;
    pixel *p = c->pixels + (size_t)y * (size_t)c->width + x;
    if (p->colour >= FIRST_COLOUR && p->depth <= v.at[2])
        return;
    const double light = fabs(0.35 * normal[0] + 0.55 * normal[1] + 0.76 * normal[2]);
    const int band = (int)fmin(fmax(v.motion, 0) * BANDS, BANDS - 1),
              shade = (int)fmin(light * SHADES, SHADES - 1);
    *p = (pixel){(float)v.at[2],
                 {(float)normal[0], (float)normal[1], (float)normal[2]},
                 (unsigned char)(is_at_rest ? AT_REST : FIRST_COLOUR + band * SHADES + shade)};
}

static vertex between(vertex a, vertex b, vertex c, double s, double t)
{
    vertex v = {.motion = a.motion + s * (b.motion - a.motion) + t * (c.motion - a.motion)};
    for (int d = 0; d < 3; d++)
        v.at[d] = a.at[d] + s * (b.at[d] - a.at[d]) + t * (c.at[d] - a.at[d]);
    return v;
}

static void draw_triangle(const canvas *c, const vertex v[3], bool is_at_rest)
{
    double a[3], b[3], normal[3];
    for (int d = 0; d < 3; d++) {
        a[d] = v[1].at[d] - v[0].at[d];
        b[d] = v[2].at[d] - v[0].at[d];
    }
    for (int d = 0; d < 3; d++)
        normal[d] = a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3];
    const double area = normal[2], size = copysign(length_of(normal), area);
    if (!(fabs(area) > 0))
        return;
    int low[2], high[2];
    for (int d = 0; d < 3; d++)
        normal[d] /= size;
    for (int d = 0; d < 2; d++) {
        low[d] = (int)ceil(fmin(fmin(v[0].at[d], v[1].at[d]), v[2].at[d]));
        high[d] = (int)floor(fmax(fmax(v[0].at[d], v[1].at[d]), v[2].at[d]));
    }
    for (int y = low[1]; y <= high[1]; y++) {
        for (int x = low[0]; x <= high[0]; x++) {
            const double s = ((x - v[0].at[0]) * b[1] - (y - v[0].at[1]) * b[0]) / area;
            const double t = ((y - v[0].at[1]) * a[0] - (x - v[0].at[0]) * a[1]) / area;
            if (s >= -1e-9 && t >= -1e-9 && s + t <= 1 + 1e-9)
                paint(c, x, y, between(v[0], v[1], v[2], s, t), normal, is_at_rest);
        }
    }
}

/* A vertex is a line of no length. Both stand a little before the faces that they lie on. */
static void draw_line(const canvas *c, vertex from, vertex to, bool is_at_rest)
{
    static const double facing[3] = {0.35, 0.55, 0.76};
    const int steps = (int)ceil(hypot(to.at[0] - from.at[0], to.at[1] - from.at[1]));
    const int radius = steps == 0 ? 2 * LINE_RADIUS : LINE_RADIUS;
    for (int step = 0; step <= steps; step++) {
        vertex v = between(from, to, from, steps > 0 ? (double)step / steps : 0, 0);
        v.at[2] -= 2 * radius;
        for (int y = -radius; y <= radius; y++)
            for (int x = -radius; x <= radius; x++)
                if (x * x + y * y <= radius * radius)
                    paint(c, (int)lround(v.at[0]) + x, (int)lround(v.at[1]) + y, v, facing, is_at_rest);
    }
}

static void draw_cells(const canvas *c, const ritz_mesh_arrays *m, const vertex *vertices, bool is_at_rest)
{
    for (int64_t cell = 0; cell < m->cell_count; cell++) {
        const int32_t *first = m->nodes + m->offsets[cell], *last = m->nodes + m->offsets[cell + 1] - 1;
        if (m->types[cell] == RITZ_TRIANGLE)
            draw_triangle(c, (vertex[]){vertices[first[0]], vertices[first[1]], vertices[*last]}, is_at_rest);
        else
            draw_line(c, vertices[*first], vertices[*last], is_at_rest);
    }
}

/* Whether the first is drawn, and does not go on smoothly into the second. */
static bool ends_at(const pixel *p, const pixel *next, int direction)
{
    if (p->colour < FIRST_COLOUR || next->colour < FIRST_COLOUR)
        return p->colour >= FIRST_COLOUR || next->colour >= FIRST_COLOUR;
    const double slope =
        fmaxf(fabsf(p->normal[direction] / p->normal[2]), fabsf(next->normal[direction] / next->normal[2]));
    return fabsf(p->depth - next->depth) > slope + 4 * LINE_RADIUS ||
           p->normal[0] * next->normal[0] + p->normal[1] * next->normal[1] + p->normal[2] * next->normal[2] <
               crease;
}

static void draw_edges(const canvas *c)
{
    for (pixel *p = c->pixels; p < c->pixels + (size_t)c->width * (size_t)(c->height - 1); p++)
        if (ends_at(p, p + 1, 0) || ends_at(p, p + c->width, 1))
            p->colour = EDGE;
}

/* ---- From the model to the canvas ---- */

typedef struct {
    double low[3], high[3];
} box;

/* Of the nodes that cells use. */
static box box_of(const ritz_mesh_arrays *m, const vertex *vertices, box b)
{
    for (const int32_t *node = m->nodes; node < m->nodes + m->offsets[m->cell_count]; node++) {
        for (int d = 0; d < 3; d++) {
            b.low[d] = fmin(b.low[d], vertices[*node].at[d]);
            b.high[d] = fmax(b.high[d], vertices[*node].at[d]);
        }
    }
    return b;
}

/* A model that lies in a plane of constant z, and stays there, is seen from above. */
static camera *camera_for(const plot_panel *panel)
{
    const double *points = panel->surface->coordinates;
    for (int64_t i = 2; i < 3 * panel->surface->node_count; i += 3)
        if (points[i] != points[2] || panel->motions[i] != 0)
            return &oblique;
    return &along_z;
}

static void project(const plot_panel *panel, double scale, double largest, vertex *vertices)
{
    const double(*view)[3] = *camera_for(panel);
    for (int64_t i = 0; i < panel->surface->node_count; i++) {
        const double *point = panel->surface->coordinates + 3 * i, *motion = panel->motions + 3 * i;
        vertices[i] = (vertex){.motion = length_of(motion) / largest};
        for (int d = 0; d < 9; d++)
            vertices[i].at[d / 3] += view[d / 3][d % 3] * (point[d % 3] + scale * (motion[d % 3] / largest));
    }
}

/* The vertices at rest, and then the moved ones. False if they are not finite. */
static bool place_vertices(const canvas *c, const plot_panel *panel, vertex *vertices)
{
    const ritz_mesh_arrays *m = panel->surface;
    double largest = DBL_MIN;
    for (const int32_t *node = m->nodes; node < m->nodes + m->offsets[m->cell_count]; node++)
        largest = fmax(largest, length_of(panel->motions + 3 * (int64_t)*node));
    project(panel, 0, largest, vertices);
    box b = box_of(m, vertices, (box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}});
    const double size = hypot(b.high[0] - b.low[0], b.high[1] - b.low[1]);
    project(panel, swing * (size > 0 ? size : 1), largest, vertices + m->node_count);
    b = box_of(m, vertices + m->node_count, b);
    const double sides[3] = {c->width, c->height, 0};
    const double zoom = fmin((sides[0] - 2 * MARGIN) / (b.high[0] - b.low[0]),
                             (sides[1] - 2 * MARGIN) / (b.high[1] - b.low[1]));
    for (vertex *v = vertices; v < vertices + 2 * m->node_count; v++)
        for (int d = 0; d < 3; d++)
            v->at[d] = sides[d] / 2 + zoom * (v->at[d] - (b.low[d] + b.high[d]) / 2);
    return isfinite(zoom) && isfinite(largest) && zoom > 0;
}

/* ---- From the canvas to the file ---- */

static unsigned colour_of(int index)
{
    if (index < FIRST_COLOUR)
        return index == EDGE ? 0x2a303a : 0xe6e9ee;
    const double light = 0.72 + 0.08 * ((index - FIRST_COLOUR) % SHADES);
    unsigned colour = 0;
    for (int shift = 0; shift < 24; shift += 8)
        colour |= (unsigned)fmin(255, light * (band_colours[(index - FIRST_COLOUR) / SHADES] >> shift & 255))
                  << shift;
    return colour;
}

static void write_runs(FILE *svg, const canvas *c, int colour)
{
    bool has_any = false;
    for (int y = 0, pen_x = 0, pen_y = 0; y < c->height; y++) {
        const pixel *row = c->pixels + (size_t)y * (size_t)c->width;
        for (int x = 0, end = 0; x < c->width; x = end + 1) {
            for (end = x; end < c->width && row[end].colour == colour;)
                end++;
            if (end == x)
                continue;
            if (!has_any)
                fprintf(svg, "<path stroke=\"#%06x\" d=\"", colour_of(colour));
            fprintf(svg, "m%d %dh%d", x - pen_x, y - pen_y, end - x);
            has_any = true;
            pen_x = end;
            pen_y = y;
        }
    }
    fputs(has_any ? "\"/>\n" : "", svg);
}

static void write_axes(FILE *svg, camera view, int height)
{
    enum { LENGTH = 20 };
    for (int d = 0; d < (view == along_z ? 2 : 3); d++)
        fprintf(svg,
                "<path stroke=\"#6b7482\" d=\"M%d %dl%.1f %.1f\"/><text x=\"%.1f\" y=\"%.1f\" "
                "text-anchor=\"middle\">%c</text>\n",
                0, height - 2 * LENGTH, LENGTH * view[0][d], LENGTH * view[1][d], 1.45 * LENGTH * view[0][d],
                height - 2 * LENGTH + 1.45 * LENGTH * view[1][d] + 4, 'x' + d);
}

bool draw_shape(FILE *svg, const plot_panel *panel, int width, int height)
{
    const canvas c = {FINENESS * width, FINENESS * height,
                      calloc((size_t)(FINENESS * FINENESS * width) * (size_t)height, sizeof(pixel))};
    vertex *vertices = calloc(2 * (size_t)panel->surface->node_count, sizeof *vertices);
    const bool has_memory = c.pixels && vertices;
    if (has_memory && place_vertices(&c, panel, vertices)) {
        draw_cells(&c, panel->surface, vertices, true);
        draw_cells(&c, panel->surface, vertices + panel->surface->node_count, false);
        draw_edges(&c);
        /* Strokes overlap, so that no seam shows at any zoom. */
        fprintf(svg,
                "<g transform=\"scale(%g)\" fill=\"none\" stroke-width=\"2\" stroke-linecap=\"square\">\n",
                1.0 / FINENESS);
        write_runs(svg, &c, AT_REST);
        for (int colour = FIRST_COLOUR; colour < COLOURS; colour++)
            write_runs(svg, &c, colour);
        fputs("<g stroke-width=\"1.3\" stroke-linecap=\"butt\">", svg);
        write_runs(svg, &c, EDGE);
        fputs("</g></g>\n", svg);
        write_axes(svg, *camera_for(panel), height);
    }
    free(c.pixels);
    free(vertices);
    return has_memory;
}
