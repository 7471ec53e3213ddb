#include "io/matrices/deck.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "io/format.h"

enum { DEEPEST_INCLUDE = 32, MOST_INCLUDES = 100000 };

typedef struct {
    deck_visitor visit;
    void *user;
    const char *main_path;
    int includes;
    bool is_in_bulk, has_ended;
    /* A file that is not there matters unless BEGIN BULK follows: above that, it holds no bulk data. */
    char missing[PATH_MAX + 512];
} walk;

/* Takes the word off the line, if that starts with it. */
static bool take_keyword(span *line, const char *keyword)
{
    span rest = span_trimmed(*line);
    const char *end = rest.end - rest.at >= (int64_t)strlen(keyword) ? rest.at + strlen(keyword) : NULL;
    if (!end || !span_is((span){rest.at, end}, keyword) || (end < rest.end && !strchr(" \t,'\"", *end)))
        return false;
    *line = span_trimmed((span){end, rest.end});
    return true;
}

static bool begins_bulk(span line)
{
    return take_keyword(&line, "BEGIN") && take_keyword(&line, "BULK");
}

static bool is_quoted(span text)
{
    return text.at < text.end && (*text.at == '\'' || *text.at == '"');
}

bool deck_recognizes(span line)
{
    return begins_bulk(line) || (take_keyword(&line, "INCLUDE") && line.at < line.end && *line.at == '\'');
}

/* A name in quotes may run over several lines. One from Windows has backslashes. */
static ritz_status take_file_name(text_reader *text, span rest, char name[PATH_MAX])
{
    const bool quoted = is_quoted(rest);
    const char closing = (char)(quoted ? *rest.at++ : '$');
    for (int64_t length = 0; rest.at;) {
        const bool is_last = !quoted || memchr(rest.at, closing, (size_t)(rest.end - rest.at));
        const span part = span_trimmed(span_take_line(&rest, closing));
        if (length + (part.end - part.at) >= PATH_MAX)
            break;
        for (const char *at = part.at; at < part.end; at++)
            name[length++] = (char)(*at == '\\' ? '/' : *at);
        name[length] = '\0';
        if (is_last)
            return length > 0 ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "INCLUDE names no file");
        TRY(text_next_line(text, &rest));
    }
    return FAIL(RITZ_BAD_INPUT, "the name after INCLUDE has no closing quote");
}

ritz_status deck_count_include(int depth, int *count)
{
    if (depth == DEEPEST_INCLUDE || ++*count > MOST_INCLUDES)
        return FAIL(RITZ_BAD_INPUT, "the INCLUDE files go round in a circle, or are too many");
    return RITZ_OK;
}

const char *deck_find_file(scope *s, const char *main_path, const char *includer, const char *name)
{
    const char *const neighbours[] = {includer, main_path, ""};
    for (int i = 0; i < 3; i++) {
        const char *slash = *name == '/' ? NULL : strrchr(neighbours[i], '/');
        const char *path =
            scope_format(s, "%.*s%s", slash ? (int)(slash + 1 - neighbours[i]) : 0, neighbours[i], name);
        if (path && access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}

static ritz_status walk_file(walk *w, source in, int depth);

static ritz_status walk_included(walk *w, const char *path, int depth)
{
    LOCAL_SCOPE(temporary);
    source in;
    TRY(source_open(&temporary, path, &in));
    TRY(text_decode(&in));
    return walk_file(w, in, depth);
}

static ritz_status include(walk *w, text_reader *text, span rest, int depth)
{
    LOCAL_SCOPE(temporary);
    char name[PATH_MAX];
    const int64_t line = text->line;
    TRY(take_file_name(text, rest, name));
    TRY(deck_count_include(depth, &w->includes));
    const char *path = deck_find_file(&temporary, w->main_path, text->in->path, name);
    TRY(temporary.status);
    if (!path && !*w->missing)
        snprintf(w->missing, sizeof w->missing,
                 "%.400s%sline %" PRId64 ": the included file '%s' is not there",
                 depth > 0 ? text->in->path : "", depth > 0 ? ": " : "", line, name);
    return path ? name_file(path, walk_included(w, path, depth + 1)) : RITZ_OK;
}

static ritz_status take_line(walk *w, text_reader *text, span line, int depth)
{
    if (take_keyword(&line, "INCLUDE"))
        return include(w, text, line, depth);
    line = span_take_line(&line, '$');
    if (!w->is_in_bulk && begins_bulk(line)) {
        w->is_in_bulk = true;
        *w->missing = '\0';
    }
    w->has_ended = take_keyword(&line, "ENDDATA");
    return w->has_ended || span_is_blank(line) ? RITZ_OK : w->visit(w->user, text, line);
}

static ritz_status walk_file(walk *w, source in, int depth)
{
    text_reader text = text_start(&in);
    while (!w->has_ended) {
        span line;
        TRY(text_next_line(&text, &line));
        if (!line.at)
            break;
        const int64_t number = text.line;
        TRY(at_line(number, take_line(w, &text, line, depth)));
    }
    return RITZ_OK;
}

ritz_status deck_walk(source in, deck_visitor visit, void *user)
{
    walk w = {.visit = visit, .user = user, .main_path = in.path};
    TRY(walk_file(&w, in, 0));
    return *w.missing ? FAIL(RITZ_BAD_INPUT, "%s", w.missing) : RITZ_OK;
}
