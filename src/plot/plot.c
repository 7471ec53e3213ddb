/* The page: panels with their frames, ticks, titles and legends. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "plot/plot_parts.h"

enum {
    LEFT = 104,
    RIGHT = 30,
    TOP = 58,
    BOTTOM = 56,
    TITLE_HEIGHT = 30,
    LETTER_WIDTH = 7,
    MOST_LETTERS = 64
};
enum { PANEL_WIDTH = LEFT + PLOT_WIDTH + RIGHT, PANEL_HEIGHT = TOP + PLOT_HEIGHT + BOTTOM };

#define HEADING "font-weight=\"600\" fill=\"#1c2430\" "
#define CENTRED "text-anchor=\"middle\" "

/* The bytes of the next character; 0 if it is not UTF-8, or not allowed in XML. */
static int character_bytes(const char *text)
{
    const bool is_allowed = (unsigned char)*text >= ' ' && strncmp(text, "\xef\xbf\xbe", 3) != 0 &&
                            strncmp(text, "\xef\xbf\xbf", 3) != 0;
    return is_allowed ? utf8_character_bytes(text, text + strnlen(text, 4)) : 0;
}

static void draw_text(FILE *svg, double x, double y, const char *attributes, const char *text)
{
    if (!text)
        return;
    fprintf(svg, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    for (int letters = 0; *text && letters < MOST_LETTERS; letters++) {
        const int bytes = character_bytes(text);
        if (bytes == 0 || strchr("<>&", *text))
            fprintf(svg, "&#%d;", bytes ? *text : 0xfffd);
        else
            fwrite(text, 1, (size_t)bytes, svg);
        text += bytes ? bytes : 1;
    }
    fputs(*text ? "…</text>\n" : "</text>\n", svg);
}

static void draw_axes(const plot_frame *f, const plot_panel *panel)
{
    size_t longest = 0;
    for (int i = 0; i < f->x.tick_count; i++) {
        const double x = scale_pixel(&f->x, f->x.ticks[i]);
        if (isnan(x))
            continue;
        if (!panel->x.names)
            fprintf(f->svg, "<path stroke=\"#e6e9ee\" d=\"M%.1f 0V%d\"/>\n", x, PLOT_HEIGHT);
        draw_text(f->svg, x, PLOT_HEIGHT + 18, CENTRED, f->x.tick_texts[i]);
    }
    for (int i = 0; i < f->y.tick_count; i++) {
        const double y = scale_pixel(&f->y, f->y.ticks[i]);
        if (isnan(y))
            continue;
        fprintf(f->svg, "<path stroke=\"#e6e9ee\" d=\"M0 %.1fH%d\"/>\n", y, f->width);
        draw_text(f->svg, -8, y + 4, "text-anchor=\"end\"", f->y.tick_texts[i]);
        longest = strlen(f->y.tick_texts[i]) > longest ? strlen(f->y.tick_texts[i]) : longest;
    }
    fprintf(f->svg, "<rect width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#9aa3b0\"/>\n", f->width,
            PLOT_HEIGHT);
    draw_text(f->svg, f->width / 2.0, PLOT_HEIGHT + 40, CENTRED "font-size=\"13\"", panel->x.label);
    draw_text(f->svg, -PLOT_HEIGHT / 2.0, -fmin(22 + LETTER_WIDTH * (double)longest, LEFT - 14),
              CENTRED "font-size=\"13\" transform=\"rotate(-90)\"", panel->y.label);
}

/* Above the frame, where it hides nothing. Returns whether there is one. */
static bool draw_legend(FILE *svg, const plot_panel *panel)
{
    int x = 0;
    for (int i = 0; i < PLOT_MOST_SERIES; i++) {
        const plot_series *s = &panel->series[i];
        if (s->count == 0 || !s->name)
            continue;
        const int height = s->kind == PLOT_POINTS || s->kind == PLOT_BARS ? 10 : 3;
        fprintf(svg, "<rect x=\"%d\" y=\"%g\" width=\"10\" height=\"%d\" rx=\"%d\" fill=\"%s\"/>\n", x,
                -13 - height / 2.0, height, s->kind == PLOT_POINTS ? 5 : 0, plot_colour(i));
        draw_text(svg, x + 15, -9, "", s->name);
        x += 30 + LETTER_WIDTH * (int)strnlen(s->name, MOST_LETTERS);
    }
    return x > 0;
}

static void draw_panel(FILE *svg, const plot_panel *panel, int left, int top)
{
    const int width = panel->square ? PLOT_HEIGHT : PLOT_WIDTH;
    const plot_frame f = {svg, width, scale_fit(panel, false, 0, width),
                          scale_fit(panel, true, PLOT_HEIGHT, 0)};
    fprintf(svg, "<g transform=\"translate(%d.5 %d.5)\">\n", left + LEFT + (PLOT_WIDTH - width) / 2,
            top + TOP);
    draw_axes(&f, panel);
    for (int i = 0; i < PLOT_MOST_SERIES; i++)
        if (panel->series[i].count > 0)
            draw_series(&f, &panel->series[i], i);
    draw_text(svg, 0, draw_legend(svg, panel) ? -30 : -12, HEADING "font-size=\"14\"", panel->title);
    fputs("</g>\n", svg);
}

static bool draw_picture(FILE *svg, const plot_panel *panel, int left, int top)
{
    fprintf(svg, "<g transform=\"translate(%d %d)\">\n", left + RIGHT, top + TOP - 4);
    const bool is_drawn = draw_shape(svg, panel, PANEL_WIDTH - 2 * RIGHT, PANEL_HEIGHT - TOP);
    draw_text(svg, LEFT - RIGHT, -12, HEADING "font-size=\"14\"", panel->title);
    fputs("</g>\n", svg);
    return is_drawn;
}

static bool draw_page(FILE *svg, const char *title, const plot_panel *panels, int count)
{
    const int top = title ? TITLE_HEIGHT : 0;
    const int width = (count > 1 ? 2 : 1) * PANEL_WIDTH, height = top + (count + 1) / 2 * PANEL_HEIGHT;
    fprintf(svg,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
            "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" fill=\"#3d4654\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            width, height, width, height);
    draw_text(svg, width / 2.0, 28, HEADING CENTRED "font-size=\"16\"", title);
    bool is_drawn = true;
    for (int i = 0; i < count; i++) {
        if (panels[i].surface)
            is_drawn &= draw_picture(svg, &panels[i], i % 2 * PANEL_WIDTH, top + i / 2 * PANEL_HEIGHT);
        else
            draw_panel(svg, &panels[i], i % 2 * PANEL_WIDTH, top + i / 2 * PANEL_HEIGHT);
    }
    fputs("</svg>\n", svg);
    return is_drawn;
}

char *plot_render(const char *title, const plot_panel *panels, int count, size_t *bytes)
{
    char *text = NULL;
    FILE *svg = open_memstream(&text, bytes);
    if (!svg)
        return NULL;
    const bool failed = !draw_page(svg, title, panels, count) || ferror(svg);
    if (fclose(svg) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}
