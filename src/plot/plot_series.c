/* The marks of each kind of series. Their number is bounded by the pixels, not by the data. */
#include <math.h>

#include "plot/plot_parts.h"

enum { COLOURS = 20, GREY = COLOURS, FEW_POINTS = 2000, GRAIN = 2, SHADES = 8 };

const char *plot_colour(int index)
{
    static const char *const colours[COLOURS + 1] = {
        "#2563a8", "#e0741b", "#2e9460", "#cc3d3d", "#8459b5", "#8c6239", "#d765ac",
        "#1ba8b8", "#a5a820", "#24304f", "#8db8e8", "#f4b678", "#8fd19e", "#f09c9c",
        "#c3aee0", "#c9a88a", "#7a1f4d", "#0d5c5c", "#ecd444", "#4d5d16", "#b4b8bf"};
    return colours[index];
}

static int colour_of(const plot_series *s, int64_t i, int otherwise)
{
    return !s->groups ? otherwise : s->groups[i] < 0 ? GREY : s->groups[i] % COLOURS;
}

static bool locate(const plot_frame *f, const plot_series *s, int64_t i, double *x, double *y)
{
    *x = scale_pixel(&f->x, series_value(s, s->x, i));
    *y = scale_pixel(&f->y, series_value(s, s->y, i));
    return !isnan(*x) && !isnan(*y);
}

static void draw_points(const plot_frame *f, const plot_series *s, int colour)
{
    bool taken[PLOT_HEIGHT / GRAIN + 1][PLOT_WIDTH / GRAIN + 1] = {0};
    const double radius = s->count <= 60 ? 3.2 : s->count <= FEW_POINTS ? 2.2 : 1.5;
    fputs("<g fill-opacity=\"0.85\">\n", f->svg);
    for (int64_t i = 0; i < s->count; i++) {
        double x = 0, y = 0;
        if (!locate(f, s, i, &x, &y))
            continue;
        bool *spot = &taken[(int)y / GRAIN][(int)x / GRAIN];
        if (!*spot || s->count <= FEW_POINTS)
            fprintf(f->svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\" fill=\"%s\"/>\n", x, y, radius,
                    plot_colour(colour_of(s, i, colour)));
        *spot = true;
    }
    fputs("</g>\n", f->svg);
}

/* The points that share a column of pixels with the one at `*i`, which moves past them. */
typedef struct {
    int64_t count, start;
    double x, first, last, top, bottom;
} pixel_column;

static pixel_column take_column(const plot_frame *f, const plot_series *s, int64_t *i)
{
    pixel_column c = {0};
    for (double x = 0, y = 0; *i < s->count; ++*i) {
        if (!locate(f, s, *i, &x, &y))
            continue;
        if (c.count == 0)
            c = (pixel_column){.start = *i, .x = x, .first = y, .top = y, .bottom = y};
        else if (floor(x) != floor(c.x))
            break;
        c.count++;
        c.last = y;
        c.top = fmin(c.top, y);
        c.bottom = fmax(c.bottom, y);
    }
    return c;
}

static void draw_line(const plot_frame *f, const plot_series *s, int colour)
{
    fprintf(f->svg,
            "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.8\" stroke-linejoin=\"round\" "
            "stroke-linecap=\"round\" d=\"",
            plot_colour(colour));
    for (int64_t i = 0, drawn = 0; i < s->count; drawn++) {
        const pixel_column c = take_column(f, s, &i);
        if (c.count == 0)
            break;
        fprintf(f->svg,
                drawn == 0              ? "M%.1f %.1fh0"
                : s->kind == PLOT_STEPS ? "H%.1fV%.1f"
                                        : "L%.1f %.1f",
                c.x, c.first);
        if (c.count > 1)
            fprintf(f->svg, "V%.1fV%.1fV%.1f", c.top, c.bottom, c.last);
    }
    fputs("\"/>\n", f->svg);
}

static void draw_bars(const plot_frame *f, const plot_series *s, int colour)
{
    const double base = f->y.log ? f->y.from : scale_pixel(&f->y, 0);
    const double width = fmax(1, 0.76 * f->width / fabs(f->x.high - f->x.low));
    for (int64_t i = 0; i < s->count;) {
        const pixel_column c = take_column(f, s, &i);
        if (c.count == 0)
            break;
        const double top = fmin(c.top, base), bottom = fmax(c.bottom, base);
        fprintf(f->svg, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n",
                c.x - width / 2, top, width, bottom - top, plot_colour(colour_of(s, c.start, colour)));
    }
}

static void draw_level(const plot_frame *f, const plot_series *s, int colour)
{
    const double y = scale_pixel(&f->y, s->y[0]);
    if (!isnan(y))
        fprintf(f->svg,
                "<path stroke=\"%s\" stroke-width=\"1.4\" stroke-dasharray=\"6 4\" d=\"M0 %.1fH%d\"/>\n",
                plot_colour(colour), y, f->width);
}

/* By the square root, so that a cell with one entry shows beside full ones. */
static int shade_of(double weight, double heaviest)
{
    return weight > 0 && isfinite(weight) ? (int)fmax(1, ceil(SHADES * sqrt(weight / heaviest))) : 0;
}

static void draw_cells(const plot_frame *f, const plot_series *s, int colour)
{
    double heaviest = 0;
    for (int64_t p = 0; p < s->count; p++)
        heaviest = isfinite(s->y[p]) ? fmax(heaviest, s->y[p]) : heaviest;
    fprintf(f->svg, "<g fill=\"%s\" shape-rendering=\"crispEdges\" transform=\"scale(%g %g)\">\n",
            plot_colour(colour), (double)f->width / s->cell_columns, (double)PLOT_HEIGHT / s->cell_rows);
    for (int shade = 1; shade <= SHADES; shade++) {
        fprintf(f->svg, "<path fill-opacity=\"%.2f\" d=\"", 0.25 + 0.75 * shade / SHADES);
        for (int i = 0; i < s->cell_rows; i++) {
            const double *row = s->y + (int64_t)i * s->cell_columns;
            for (int j = 0; j < s->cell_columns; j++) {
                const int start = j;
                while (j < s->cell_columns && shade_of(row[j], heaviest) == shade)
                    j++;
                if (j > start)
                    fprintf(f->svg, "M%d %dH%dv1H%dz", start, i, j, start);
            }
        }
        fputs("\"/>\n", f->svg);
    }
    fputs("</g>\n", f->svg);
}

void draw_series(const plot_frame *f, const plot_series *s, int colour)
{
    static void (*const painters[])(const plot_frame *, const plot_series *, int) = {
        [PLOT_POINTS] = draw_points, [PLOT_LINE] = draw_line,   [PLOT_STEPS] = draw_line,
        [PLOT_BARS] = draw_bars,     [PLOT_LEVEL] = draw_level, [PLOT_CELLS] = draw_cells};
    painters[s->kind](f, s, colour);
}
