#include "io/meshes/keywords.h"

#include "io/format.h"
#include "io/matrices/deck.h"

typedef struct {
    const keyword_visitor *visitor;
    const char *main_path;
    int includes;
} walk;

static void squeeze(span text, char name[KEYWORD_BYTES])
{
    int length = 0;
    for (; text.at < text.end && length + 1 < KEYWORD_BYTES; text.at++)
        if (!is_blank(*text.at))
            name[length++] = (char)(*text.at >= 'a' && *text.at <= 'z' ? *text.at - 'a' + 'A' : *text.at);
    name[length] = '\0';
}

span keyword_value(const keyword *k, const char *name)
{
    for (span rest = k->parameters; rest.at < rest.end;) {
        span value = {rest.at, rest.at};
        for (bool is_quoted = false; value.end < rest.end && (is_quoted || *value.end != ','); value.end++)
            is_quoted ^= *value.end == '"';
        rest.at = value.end + (value.end < rest.end);
        char found[KEYWORD_BYTES];
        squeeze(span_take_line(&value, '='), found);
        value = span_trimmed(value);
        if (strcmp(found, name) == 0)
            return value.end - value.at > 1 && *value.at == '"' ? (span){value.at + 1, value.end - 1} : value;
    }
    return (span){0};
}

ritz_status take_integer_field(span *line, int64_t *value)
{
    const span field = take_field(line);
    span rest = field;
    if (field.at == field.end || (span_take_integer(&rest, value) && rest.at == rest.end))
        return RITZ_OK;
    return FAIL(RITZ_BAD_INPUT, "'%s' is not a whole number", QUOTED(field));
}

ritz_status take_real_field(span *line, double *value)
{
    const span field = take_field(line);
    span words = field;
    span_take_word(&words);
    if (field.at == field.end ||
        (span_is_blank(words) && span_to_fortran_real(field, value) && isfinite(*value)))
        return RITZ_OK;
    return FAIL(RITZ_BAD_INPUT, "'%s' is not a finite number", QUOTED(field));
}

static ritz_status walk_file(walk *w, source in, const char *path, int depth);

static ritz_status include(walk *w, const source *from, span name, int depth, const char **path)
{
    char *text = scope_format(w->visitor->memory, "%.*s", (int)(name.end - name.at), name.at);
    TRY(w->visitor->memory->status);
    TRY(deck_count_include(depth, &w->includes));
    for (char *at = text; *at; at++)
        *at = (char)(*at == '\\' ? '/' : *at);
    *path = *text ? deck_find_file(w->visitor->memory, w->main_path, from->path, text) : NULL;
    TRY(w->visitor->memory->status);
    return *path ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "the included file '%s' is not there", text);
}

static ritz_status walk_included(walk *w, const char *path, int depth)
{
    LOCAL_SCOPE(temporary);
    source in;
    TRY(name_file(path, source_open(&temporary, path, &in)));
    TRY(name_file(path, text_decode(&in)));
    return walk_file(w, in, path, depth);
}

static bool continues_keyword(span line)
{
    line = span_trimmed(line);
    return line.at < line.end && *line.at >= 'A' &&
           (memchr(line.at, '=', (size_t)(line.end - line.at)) ||
            span_is_any(line, "GENERATE|INTERNAL|UNSORTED"));
}

/* Reads on to the line after the keyword, which a comma at its end may continue. */
static ritz_status read_keyword(scope *s, text_reader *text, span *line, keyword *k)
{
    LOCAL_SCOPE(temporary);
    list *joined = NEW_LIST(&temporary, char);
    TRY(temporary.status);
    for (bool goes_on = true; goes_on;) {
        const span part = span_trimmed(*line);
        TRY(list_append(joined, part.at, part.end - part.at));
        const bool is_open = part.end[-1] == ',';
        TRY(text_next_line(text, line));
        goes_on = is_open && line->at && continues_keyword(*line);
    }
    char *kept = NEW(s, char, joined->count);
    TRY(s->status);
    memcpy(kept, joined->items, (size_t)joined->count);
    k->parameters = (span){kept + 1, kept + joined->count};
    squeeze(take_field(&k->parameters), k->name);
    return RITZ_OK;
}

/* Sets `included` to the file that is to be read next, if there is one. */
static ritz_status take_keyword(walk *w, text_reader *text, origin where, int depth, span *line,
                                const char **included)
{
    keyword k;
    TRY(read_keyword(w->visitor->memory, text, line, &k));
    const span input = keyword_value(&k, "INPUT");
    if (!keyword_is(&k, "INCLUDE"))
        TRY(w->visitor->keyword(w->visitor->user, where, &k));
    else if (!input.at)
        return FAIL(RITZ_BAD_INPUT, "*INCLUDE names no file");
    return input.at && keyword_is(&k, "INCLUDE|NODE|ELEMENT|NSET|ELSET|EQUATION")
               ? include(w, text->in, input, depth, included)
               : RITZ_OK;
}

static ritz_status walk_file(walk *w, source in, const char *path, int depth)
{
    text_reader text = text_start(&in);
    span line;
    for (ritz_status status = text_next_line(&text, &line); status != RITZ_OK || line.at;) {
        if (status != RITZ_OK)
            return path ? name_file(path, status) : status;
        const origin where = {path, text.line};
        const char *included = NULL;
        line = span_trimmed(line);
        const bool has_star = line.at < line.end && *line.at == '*';
        if (has_star && line.end - line.at > 1 && line.at[1] != '*') {
            TRY(at_origin(where, take_keyword(w, &text, where, depth, &line, &included)));
            TRY(included ? walk_included(w, included, depth + 1) : RITZ_OK);
            continue;
        }
        if (!has_star && line.at < line.end)
            TRY(at_origin(where, w->visitor->data(w->visitor->user, where, line)));
        status = text_next_line(&text, &line);
    }
    return RITZ_OK;
}

ritz_status keywords_walk(source in, const keyword_visitor *v)
{
    walk w = {.visitor = v, .main_path = in.path};
    return walk_file(&w, in, NULL, 0);
}
