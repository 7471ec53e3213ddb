#include "plots.h"

#include <stdlib.h>

int plot_write(const char *path, const char *title, const plot_panel *panels, int count)
{
    size_t bytes = 0;
    char *text = plot_render(title, panels, count, &bytes);
    const int status = text ? exit_status(ritz_text_write(text, (int64_t)bytes, path))
                            : complain(EXIT_MACHINE, "out of memory");
    free(text);
    return status;
}

int check_plot(const char *path, const char *input)
{
    if (!path)
        return 0;
    if (!has_ending(path, ".svg"))
        return complain(EXIT_USAGE, "%s: a plot is an SVG file, so its name must end in .svg", path);
    const int status = check_distinct(path, input);
    return status != 0 ? status : exit_status(ritz_check_text_output(path));
}
