/* The named sets of a deck, as ranges of numbers. */
#include "io/meshes/inp.h"

enum { NAME_BYTES = 256, MOST_RANGES = 1 << 27 };

ritz_status sets_create(scope *s, named_sets *sets)
{
    *sets = (named_sets){.memory = s, .members = NEW_LIST(s, list *)};
    return numbering_create(s, &sets->names);
}

/* It is null until the set is made. */
static ritz_status place_of(named_sets *sets, span name, bool is_in_part, list ***place)
{
    char key[NAME_BYTES] = {(char)is_in_part};
    int length = 1;
    int32_t number = 0;
    for (; name.at < name.end && length < NAME_BYTES; name.at++)
        if (*name.at != '"' && !is_blank(*name.at))
            key[length++] = (char)(*name.at >= 'a' && *name.at <= 'z' ? *name.at - 'a' + 'A' : *name.at);
    TRY(numbering_find(&sets->names, (span){key, key + length}, &number));
    if (number == sets->members->count)
        TRY(list_append(sets->members, (const void *)&(list *){NULL}, 1));
    *place = ITEMS(sets->members, list *) + number;
    return RITZ_OK;
}

ritz_status sets_open(named_sets *sets, span name, bool is_in_part, list **set)
{
    list **place = NULL;
    TRY(place_of(sets, name, is_in_part, &place));
    *set = *place = *place ? *place : NEW_LIST(sets->memory, number_range);
    return sets->memory->status;
}

static span without_instance(span name)
{
    const char *point = name.at < name.end ? memrchr(name.at, '.', (size_t)(name.end - name.at)) : NULL;
    return point ? (span){point + 1, name.end} : name;
}

ritz_status sets_find(named_sets *sets, span name, bool is_in_part, list **set)
{
    list **place = NULL;
    TRY(place_of(sets, name, is_in_part, &place));
    if (!*place)
        TRY(place_of(sets, without_instance(name), true, &place));
    *set = *place;
    return RITZ_OK;
}

ritz_status sets_add(named_sets *sets, list *set, number_range range)
{
    number_range *latest = ITEMS(set, number_range) + set->count - (set->count > 0);
    if (range.step < 1 || range.first < 0 || range.first > range.last || range.last > INT32_MAX)
        return FAIL(RITZ_BAD_INPUT, "the numbers of a set must ascend, and lie from 1 to %d", INT32_MAX);
    if (set->count > 0 && latest->step == 1 && range.step == 1 && range.first == latest->last + 1) {
        latest->last = range.last;
        return RITZ_OK;
    }
    if (++sets->range_count > MOST_RANGES)
        return FAIL(RITZ_BAD_INPUT, "the sets have more than %d members in all", MOST_RANGES);
    return list_append(set, &range, 1);
}

ritz_status sets_add_field(named_sets *sets, list *set, span field, bool is_in_part)
{
    int64_t number = 0;
    list *other = NULL;
    if (span_to_integer(field, &number))
        return sets_add(sets, set, (number_range){number, number, 1});
    TRY(sets_find(sets, field, is_in_part, &other));
    if (!other && span_to_integer(without_instance(field), &number))
        return sets_add(sets, set, (number_range){number, number, 1});
    if (!other)
        return FAIL(RITZ_BAD_INPUT, "there is no set '%s'", QUOTED(field));
    for (int64_t i = 0; other != set && i < other->count; i++)
        TRY(sets_add(sets, set, ITEMS(other, number_range)[i]));
    return RITZ_OK;
}

ritz_status sets_add_line(named_sets *sets, list *set, span line, bool is_in_part)
{
    while (line.at < line.end) {
        const span field = take_field(&line);
        if (field.at < field.end)
            TRY(sets_add_field(sets, set, field, is_in_part));
    }
    return RITZ_OK;
}

/* A range may be far longer than the mesh, and is then tested against each of its numbers. */
static ritz_status resolve_range(number_range r, const mesh *index, bool *seen, list *positions)
{
    const int64_t length = (r.last - r.first) / r.step + 1, all = index->arrays.node_count;
    for (int64_t i = 0; i < (length > all ? all : length); i++) {
        const int64_t number = length > all ? index->arrays.numbers[i] : r.first + i * r.step;
        const int32_t position = *mesh_slot(index, number);
        if (position < 0 || seen[position] || number < r.first || number > r.last ||
            (number - r.first) % r.step != 0)
            continue;
        seen[position] = true;
        TRY(list_append(positions, &position, 1));
    }
    return RITZ_OK;
}

ritz_status sets_resolve(const list *set, const mesh *index, bool *seen, list *positions)
{
    positions->count = 0;
    for (int64_t i = 0; i < set->count; i++)
        TRY(resolve_range(ITEMS(set, number_range)[i], index, seen, positions));
    for (int64_t i = 0; i < positions->count; i++)
        seen[ITEMS(positions, int32_t)[i]] = false;
    return RITZ_OK;
}
