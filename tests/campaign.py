"""Random requests on hard problems, each judged against the truth: campaign.py SEED COUNT [--order N] [--case I].

It prints every case that is not right, and exits with 1 if one was wrong but reported as a success.
"""

import argparse
import collections
import dataclasses
import functools
import sys
import time

import numpy as np
import scipy.sparse as sp
from hard_problems import FAMILIES, log_uniform
from library import Ritz, RitzError
from problems import EPS, dense, key

REQUESTS_A_PROBLEM = 4
FORCED = ["lanczos", "shift-invert", "chebyshev", "dense", "two-stage", "jacobi", "lobpcg"]


@functools.lru_cache(1)
def draw_problem(seed, number, largest_order):
    rng = np.random.default_rng([seed, number])
    name = list(FAMILIES)[number % len(FAMILIES)]
    return name, FAMILIES[name](rng, round(log_uniform(rng, 12 if rng.random() < 0.3 else 250, largest_order)))


def twisted(rng, problem):
    """A Hermitian problem with the same values. Quarter turns round nothing."""
    turns = sp.diags(rng.choice([1, 1j, -1, -1j], problem.stiffness.shape[0]))
    stiffness, mass = (None if a is None else turns.conj() @ a @ turns for a in (problem.stiffness, problem.mass))
    return dataclasses.replace(problem, stiffness=stiffness, mass=mass)


def draw_point(rng, values, i):
    """On a value, between two, or at a round number."""
    after = values[min(i + 1, len(values) - 1)]
    return float(
        rng.choice([values[i], (values[i] + after) / 2, (values[i] + after) / 2, float(f"{values[i]:.1g}"), 0])
    )


def draw_request(rng, problem):
    values, n = problem.values, problem.stiffness.shape[0]
    kinds = ["smallest", "smallest", "nearest", "nearest", "interval", "above", "below", "all"]
    which = str(rng.choice(kinds + ([] if problem.has_infinite else ["largest", "magnitude"])))
    k, i = min(round(log_uniform(rng, 1, 60)), max(1, len(values) // 2)), rng.integers(len(values))
    request = {"which": which, "k": k, "tolerance": float(rng.choice([1e-8, 1e-8, 1e-12]))}
    if which == "interval":
        edges = draw_point(rng, values, i), draw_point(rng, values, min(i + k, len(values) - 1))
        request["low"], request["high"] = sorted(edges)
    elif which in ("nearest", "above", "below"):
        request["shift"] = draw_point(rng, values, i)
    elif which == "all":
        request["values_only"] = bool(rng.integers(2))
    methods = [m for m in FORCED if n <= 400 or m not in ("two-stage", "jacobi")]
    if rng.random() < 0.3:
        request |= {"method": str(rng.choice(methods)), "max_iterations": 400}
    return request


def allowed_errors(problem, request, result):
    """A zero is judged by the smallest value that is not one, and a whole spectrum of even rows by its norm."""
    sizes = abs(problem.values)
    is_zero = sizes <= problem.errors
    scales = np.where(is_zero, sizes[~is_zero].min(initial=sizes.max()), sizes)
    errors = 10 * request["tolerance"] * scales + np.where(
        is_zero, problem.errors[is_zero].max(initial=0), problem.errors
    )
    return errors + ("against the rounding" in result.notes) * np.minimum(100 * EPS * sizes.max(), 1e3 * errors)


def judge_ranks(problem, request, values, errors):
    truth, which, shift = problem.values, request["which"], request.get("shift", 0)
    if which in ("interval", "above", "below"):
        low, high = {"above": (shift, np.inf), "below": (-np.inf, shift)}.get(which) or (
            request["low"],
            request["high"],
        )
        surely, maybe = ((truth - s * errors >= low) & (truth + s * errors <= high) for s in (1, -1))
        limit = len(truth) if which == "interval" else request["k"]
        if not min(surely.sum(), limit) <= len(values) <= min(maybe.sum(), limit):
            return f"{len(values)} values, where {surely.sum()} to {maybe.sum()} lie within"
        if (
            len(values)
            and not (truth - errors)[maybe].min() <= values[0] <= values[-1] <= (truth + errors)[maybe].max()
        ):
            return "a value lies outside"
        truth, errors, which = truth[surely], errors[surely], "largest" if which == "below" else "smallest"
    elif len(values) != (len(truth) if which == "all" else request["k"]):
        return f"{len(values)} values"
    ties = 4 * EPS * abs(shift) + (which == "nearest") * 2 * request["tolerance"] * abs(values).max(initial=0)
    limits = np.sort(key(truth, which, shift) + 2 * errors)[: len(values)] + ties
    missed = np.flatnonzero(np.sort(key(values, which, shift))[: len(limits)] > limits)
    return f"it missed the value of rank {missed[0] + 1}" if len(missed) else None


def judge(problem, request, result):
    """None, or what is wrong."""
    values, errors = result.values, allowed_errors(problem, request, result)
    unused = np.ones(len(errors), bool)
    for value in values:
        fits = np.flatnonzero(unused & (abs(problem.values - value) <= errors))
        if not len(fits):
            return (
                f"{value!r} is no eigenvalue; the nearest is {problem.values[abs(problem.values - value).argmin()]!r}"
            )
        unused[fits[(problem.values + errors)[fits].argmin()]] = False
    x = result.vectors
    if (
        x.size
        and abs(x.T.conj() @ (x if problem.mass is None else problem.mass @ x) - np.eye(len(values))).max() > 1e-9
    ):
        return "the vectors are not orthonormal"
    return judge_ranks(problem, request, values, errors)


def run_case(ritz, seed, case, largest_order):
    """The verdict, and a line that describes the case. A forced method may decline, but never be wrong."""
    name, problem = draw_problem(seed, case // REQUESTS_A_PROBLEM, largest_order)
    rng = np.random.default_rng([seed, case, 1])
    request, as_array = draw_request(rng, problem), problem.stiffness.shape[0] <= 600 and rng.random() < 0.2
    if rng.random() < 0.3:
        name, problem = f"complex {name}", twisted(rng, problem)
    start = time.perf_counter()
    try:
        result = ritz.eig(dense(problem.stiffness) if as_array else problem.stiffness, problem.mass, **request)
        cause = judge(problem, request, result)
        verdict, cause = ("wrong", f"{cause} [{result.method}]") if cause else ("right", result.method)
    except RitzError as error:
        verdict, cause = "declined" if "method" in request else "failed", error
    seconds = time.perf_counter() - start
    form = f"{'dense ' * as_array}{name} of order {problem.stiffness.shape[0]}"
    return verdict, seconds, f"{verdict}: seed {seed} case {case}, {form}, {request}, {seconds:.1f} s: {cause}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--order", type=int, default=1500, help="the largest")
    parser.add_argument("--case", type=int, help="run this one alone")
    arguments, ritz, counts = parser.parse_args(), Ritz(), collections.Counter()
    for case in range(arguments.count) if arguments.case is None else [arguments.case]:
        verdict, seconds, line = run_case(ritz, arguments.seed, case, arguments.order)
        counts[verdict] += 1
        if verdict in ("wrong", "failed") or seconds > 10 or arguments.case is not None:
            print(line, flush=True)
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in ("right", "declined", "failed", "wrong")))
    return counts["wrong"] > 0


if __name__ == "__main__":
    sys.exit(main())
