/* The library's sentences name its options. The command says them with its own flags. */
#include <string.h>

#include "cli.h"

static const struct {
    const char *option, *flag;
} flags[] = {{"`mirror`", "--mirror"},
             {"`nonsymmetric`", "--nonsymmetric"},
             {"`shift`", "--near"},
             {"`method`", "--method"},
             {"`format`", "--input-format"},
             {"`columns`", "--columns"},
             {"a file of `labels`", "--dofs"},
             {"`mesh`", "--mesh"},
             {"`mass_fraction`", "--mass-fraction"},
             {"`eig`", "`ritz eig`"},
             {"`buckle`", "`ritz buckle`"},
             {"the modes solver", "`ritz modes`"}};

sentence with_flags(const char *text)
{
    sentence said = {0};
    for (size_t length = 0; *text && length + 1 < sizeof said.text;) {
        size_t i = 0;
        while (i < sizeof flags / sizeof *flags &&
               strncmp(text, flags[i].option, strlen(flags[i].option)) != 0)
            i++;
        const bool is_option = i < sizeof flags / sizeof *flags;
        length += (size_t)snprintf(said.text + length, sizeof said.text - length, "%.*s", is_option ? 64 : 1,
                                   is_option ? flags[i].flag : text);
        text += is_option ? strlen(flags[i].option) : 1;
    }
    return said;
}

void print_notes(const char *const *notes, int count)
{
    for (int i = 0; i < count; i++)
        printf("%-14s %s\n", "note", with_flags(notes[i]).text);
}

json_t *json_with_notes(json_t *array, const char *const *notes, int count)
{
    for (int i = 0; i < count; i++)
        array = json_appended(array, json_string(with_flags(notes[i]).text));
    return array;
}
