#include "io/tables/selection.h"

#include "io/tables/cell.h"

/* The exact title wins over one in another case. Returns how many match as well as the best. */
static int64_t find_title(span name, int64_t width, const char *const *titles, int64_t *column)
{
    for (int exact = 1; titles && exact >= 0; exact--) {
        int64_t matches = 0;
        for (int64_t j = 0; j < width; j++) {
            if (span_is(name, titles[j]) && (!exact || strncmp(name.at, titles[j], strlen(titles[j])) == 0)) {
                *column = j;
                matches++;
            }
        }
        if (matches > 0)
            return matches;
    }
    return 0;
}

/* A number is a place, unless the table has no such place and has that title, such as a year. */
static bool find_column(span name, int64_t width, const char *const *titles, int64_t *column)
{
    int64_t number = 0;
    if (!span_to_integer(name, &number) || number < 1 || number > width)
        return find_title(name, width, titles, column) == 1;
    *column = number - 1;
    return true;
}

static ritz_status parse_item(span item, int64_t width, const char *const *titles, int64_t *first,
                              int64_t *last)
{
    if (find_column(item, width, titles, first)) {
        *last = *first;
        return RITZ_OK;
    }
    if (find_title(item, width, titles, first) > 1)
        return FAIL(RITZ_BAD_INPUT, "several columns have the title '%s'; choose one by its number",
                    QUOTED(item));
    for (const char *dash = item.at; dash < item.end; dash++) {
        *last = width - 1;
        if (*dash == '-' && find_column(span_trimmed((span){item.at, dash}), width, titles, first) &&
            (dash + 1 == item.end ||
             find_column(span_trimmed((span){dash + 1, item.end}), width, titles, last)))
            return *first <= *last
                       ? RITZ_OK
                       : FAIL(RITZ_BAD_INPUT, "the range of columns '%s' runs backwards", QUOTED(item));
    }
    return FAIL(RITZ_BAD_INPUT, "there is no column '%s': choose by %snumber, from 1 to %" PRId64,
                QUOTED(item), titles ? "title or by " : "", width);
}

ritz_status selection_parse(const char *text, int64_t width, const char *const *titles, list *chosen)
{
    LOCAL_SCOPE(temporary);
    bool *taken = NEW_ZEROS(&temporary, bool, width);
    TRY(temporary.status);
    for (span rest = {text, strchr(text, '\0')}, item; cell_next(&rest, ',', &item);) {
        int64_t first = 0, last = 0;
        if (item.at == item.end)
            return FAIL(RITZ_BAD_INPUT, "the list of columns has an empty item");
        TRY(parse_item(item, width, titles, &first, &last));
        for (int32_t j = (int32_t)first; j <= last; j++) {
            if (taken[j])
                return FAIL(RITZ_BAD_INPUT, "column %d is chosen twice", j + 1);
            taken[j] = true;
            TRY(list_append(chosen, &j, 1));
        }
    }
    return RITZ_OK;
}
