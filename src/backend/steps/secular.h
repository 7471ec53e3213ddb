/* Steps that solve 1/ρ + Σ zⱼ² / (dⱼ − λ) = 0 for each node of a merge. A subgroup takes each row. */
#ifndef RITZ_BACKEND_STEPS_SECULAR_H
#define RITZ_BACKEND_STEPS_SECULAR_H

#include "backend/steps/merge.h"

/* From then on every other trial halves the logarithm of the bracket, which bounds the search. */
enum { TRUSTED_TRIALS = 12, MOST_TRIALS = 160 };

typedef merge solve_secular_arguments, recompute_weights_arguments, place_values_arguments;

/* The root lies between the poles `base` and `other`, or past the last pole, where `other` comes before it.
 */
typedef struct {
    const pole *poles;
    int32_t count, base, other;
    double inverse_rho;
    int member;
} secular_equation;

/* The terms of the base, of the poles behind it, and of those from `other` on. */
typedef struct {
    double value, size;
    double base_slope, behind_slope, other_slope;
} secular_terms;

STEP secular_terms terms_at(const secular_equation *e, double offset)
{
    const double base = e->poles[e->base].value, own = e->poles[e->base].weight / offset;
    double value = 0, size = 0, behind_slope = 0, other_slope = 0;
    for (int32_t j = e->member; j < e->count; j += SUBGROUP) {
        const double ratio = e->poles[j].weight / (e->poles[j].value - base - offset);
        const double term = e->poles[j].weight * ratio, slope = j == e->base ? 0 : ratio * ratio;
        const bool is_behind = (j > e->base) != (e->other > e->base);
        value += term;
        size += fabs(term);
        behind_slope += is_behind ? slope : 0;
        other_slope += is_behind ? 0 : slope;
    }
    const secular_terms terms = {e->inverse_rho + subgroup_sum(value), e->inverse_rho + subgroup_sum(size),
                                 own * own, subgroup_sum(behind_slope), subgroup_sum(other_slope)};
    return terms;
}

/* The root of a function with only the two poles, and the same value and slope. The poles behind the base are
 * lumped either with it or with the other; one of the two converges fast. */
STEP double two_pole_root(const secular_equation *e, secular_terms at, double offset, bool lumped_with_base)
{
    const double gap = e->poles[e->other].value - e->poles[e->base].value, rest = gap - offset;
    const double base_slope = at.base_slope + (lumped_with_base ? at.behind_slope : 0);
    const double other_slope = at.other_slope + (lumped_with_base ? 0 : at.behind_slope);
    const double near = offset * offset * base_slope, far = rest * rest * other_slope;
    const double constant = (at.value + offset * base_slope - rest * other_slope) * gap;
    const double sum = constant + near + far, difference = constant - near + far;
    const double root = copysign(sqrt(difference * difference + 4 * near * far), offset * gap);
    return gap * (sum * root > 0 ? 2 * near / (sum + root) : (sum - root) / (2 * constant));
}

/* The offset has the sign of `outer`, and lies between it and `inner`. */
STEP double refine_offset(const secular_equation *e, double inner, double outer)
{
    double offset = outer, before = INFINITY;
    bool lumped_with_base = false;
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        const secular_terms at = terms_at(e, offset);
        if (fabs(at.value) <= DBL_EPSILON * at.size)
            break;
        if ((at.value > 0) == (offset > 0))
            outer = offset;
        else
            inner = offset;
        lumped_with_base ^= fabs(at.value) > 0.1 * before;
        before = fabs(at.value);
        const double next = two_pole_root(e, at, offset, lumped_with_base);
        if (fabs(next - offset) <= 4 * DBL_EPSILON * fabs(offset))
            return next;
        if (fabs(outer - inner) <= 4 * DBL_EPSILON * fabs(offset))
            break;
        const bool trusted = next / inner > 1 && next / outer < 1 && (trial < TRUSTED_TRIALS || trial % 2);
        offset = trusted ? next : copysign(sqrt(inner * outer), outer);
    }
    return offset;
}

STEP secular_root find_root(secular_equation e, double rho)
{
    const pole *own = e.poles + e.base;
    secular_root root = {own->value, rho * own->weight * own->weight, 0, 0};
    if (e.other == e.count) {
        e.other = e.base - 1;
        if (e.count > 1)
            root.offset = refine_offset(&e, root.offset / 2, 2 * rho);
        return root;
    }
    double half = (own[1].value - own->value) / 2;
    const secular_terms middle = terms_at(&e, half);
    if (middle.value < 0) {
        e.other = e.base++;
        half = -half;
        own++;
    }
    /* At the root the base's term balances others that are no larger than they are in the middle. */
    root.base = own->value;
    root.offset = refine_offset(&e, copysign(own->weight * own->weight / (2 * middle.size), half), half);
    return root;
}

STEP void solve_secular_step(const merge *s, int64_t item)
{
    const merge_node node = node_of_row(s, item / SUBGROUP);
    const int32_t own = (int32_t)(item / SUBGROUP) - node.first, kept = s->deflations[node.first].kept;
    if (own >= kept)
        return;
    const double rho = node_rho(s, node);
    const secular_equation e = {s->poles + node.first, kept, own, own + 1, 1 / rho, (int)(item % SUBGROUP)};
    const secular_root root = find_root(e, rho);
    if (e.member == 0)
        s->roots[node.first + own] = root;
}

/* The weights of which the computed roots are the exact ones make the vectors orthogonal (Gu and Eisenstat).
 */
STEP void recompute_weights_step(const merge *s, int64_t item)
{
    const int64_t own = item / SUBGROUP;
    const merge_node node = node_of_row(s, own);
    const int32_t kept_end = node.first + s->deflations[node.first].kept;
    if (own >= kept_end)
        return;
    const double value = s->poles[own].value;
    double product = 1;
    for (int64_t i = node.first + item % SUBGROUP; i < kept_end; i += SUBGROUP)
        product *=
            (s->roots[i].base - value + s->roots[i].offset) / (i == own ? 1 : s->poles[i].value - value);
    product = subgroup_product(product);
    if (item % SUBGROUP == 0)
        s->roots[own].weight = copysign(sqrt(product), s->poles[own].weight);
}

STEP void place_values_step(const merge *s, int64_t item)
{
    const int64_t own = item / SUBGROUP;
    const merge_node node = node_of_row(s, own);
    const int32_t kept_end = node.first + s->deflations[node.first].kept;
    const double base = s->roots[own].base, offset = s->roots[own].offset, value = base + offset;
    double before = 0, squares = 0;
    for (int64_t i = node.first + item % SUBGROUP; i < node.end; i += SUBGROUP) {
        const double other = s->roots[i].base + s->roots[i].offset;
        const double entry =
            own < kept_end && i < kept_end ? s->roots[i].weight / (s->poles[i].value - base - offset) : 0;
        before += other < value || (other == value && i < own);
        squares += entry * entry;
    }
    const int64_t place = node.first + (int64_t)subgroup_sum(before);
    squares = subgroup_sum(squares);
    if (item % SUBGROUP > 0)
        return;
    s->values[place] = value;
    s->ranked[place] = (int32_t)own;
    s->roots[own].factor = own < kept_end ? 1 / sqrt(squares) : 1;
}

#endif
