/* The element types of Abaqus and CalculiX. Most are a family, a count of nodes, and letters. */
#include "base/arithmetic.h"
#include "io/meshes/inp.h"

static const struct {
    const char *names;
    ritz_cell_type type;
    bool is_expanded;
} whole_names[] = {
    {"B21|B23|B31|B33|T2D2|T3D2", RITZ_LINE, true},
    {"B22|B32|T2D3|T3D3", RITZ_LINE3, true},
    {"PIPE21|PIPE31|FRAME2D|FRAME3D|SAX1|R2D2|RB2D2|RB3D2|CONN2D2|CONN3D2|U1", RITZ_LINE, false},
    {"SPRINGA|SPRING2|DASHPOTA|DASHPOT2|GAPUNI|JOINTC|ELBOW31", RITZ_LINE, false},
    {"PIPE22|PIPE32|SAX2|ELBOW32", RITZ_LINE3, false},
    {"MASS|ROTARYI|SPRING1|DASHPOT1|DCOUP2D|DCOUP3D", RITZ_VERTEX, false},
    {"STRI3|US3", RITZ_TRIANGLE, false},
    {"STRI65", RITZ_TRIANGLE6, false},
};

static const ritz_cell_type solids[28] = {
    [4] = RITZ_TETRA,    [5] = RITZ_PYRAMID,  [6] = RITZ_WEDGE,         [8] = RITZ_HEXAHEDRON,
    [10] = RITZ_TETRA10, [15] = RITZ_WEDGE15, [20] = RITZ_HEXAHEDRON20, [27] = RITZ_HEXAHEDRON20};
static const ritz_cell_type sheets[28] = {
    [3] = RITZ_TRIANGLE, [4] = RITZ_QUAD, [6] = RITZ_TRIANGLE6, [8] = RITZ_QUAD8, [9] = RITZ_QUAD8};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* With a head of that length as the family. */
static element_kind counted_kind(span name, int64_t length)
{
    const span family = {name.at, name.at + length};
    span letters = {family.end, name.end};
    int count = 0;
    for (; letters.at < letters.end && is_digit(*letters.at) && count < LENGTH(solids); letters.at++)
        count = 10 * count + *letters.at - '0';
    if (count >= LENGTH(solids))
        return (element_kind){0};
    if (span_is_any(family, "C3D|DC3D|AC3D|F3D|SC|CSS|COH3D|GK3D"))
        return (element_kind){.type = solids[count], .listed = count, .makes_nodes = span_is(name, "C3D8I")};
    const bool is_plane = span_is_any(family, "CPS|CPE|CPEG|CAX|CGAX|DC2D|DCAX|AC2D|ACAX|COH2D");
    if (is_plane || span_is_any(family, "S|DS|M3D|R3D|SFM3D"))
        return (element_kind){
            .type = sheets[count], .listed = count, .is_expanded = true, .is_plane = is_plane};
    return (element_kind){0};
}

element_kind inp_element_kind(span name)
{
    for (int64_t length = least(name.end - name.at, KEYWORD_BYTES); length > 0; length--) {
        for (int i = 0; i < LENGTH(whole_names); i++)
            if (span_is_any((span){name.at, name.at + length}, whole_names[i].names) &&
                (name.at + length == name.end || !is_digit(name.at[length])))
                return (element_kind){.type = whole_names[i].type,
                                      .listed = cell_shape_of(whole_names[i].type).nodes,
                                      .is_expanded = whole_names[i].is_expanded};
        const element_kind kind = counted_kind(name, length);
        if (kind.type)
            return kind;
    }
    return (element_kind){0};
}
