"""The planner's choice against each forced method, through the C API."""

import math
import time
from typing import Any

METHODS = ("shift_invert", "chebyshev", "lanczos", "dense")
LARGEST_DENSE = 4000  # it cannot be stopped at once


def seconds_of(pencil: list[Any], count: int, device: str, method: str, limit: float) -> tuple[float, str]:
    """Infinite if it fails, or passes the limit. A forced method must count too, if there is a mass."""
    from ritz._library import Call, Owned, c, text
    from ritz._matrices import matrix

    with Call(device) as call:
        options, result = c.ritz_eig_defaults(), Owned(c.ritz_eig_result, c.ritz_eig_result_free)
        options.count, options.method = count, getattr(c, f"RITZ_METHOD_{method.upper()}")
        options.certify = method != "auto" and len(pencil) > 1
        handles = [*(matrix(call, a) for a in pencil), None][:2]
        start = time.perf_counter()
        options.progress = _stop = c.ritz_progress_callback(lambda *_: time.perf_counter() - start > limit)
        if c.ritz_eig(call.context, *handles, options, result.pointer) != c.RITZ_OK:
            return math.inf, method
        return time.perf_counter() - start, text(result.pointer.contents.method)


def best_of(pencil: list[Any], count: int, device: str, method: str, limit: float) -> tuple[float, str]:
    """Short runs are repeated, since their first is cold."""
    first = seconds_of(pencil, count, device, method, limit + 0.05)
    repeats = 2 if first[0] < 0.1 else 1 if first[0] < 1 else 0
    return min([first, *(seconds_of(pencil, count, device, method, limit) for _ in range(repeats))])


def compare(name: str, pencil: list[Any], device: str) -> None:
    order = pencil[0].shape[0]
    for count in (count for count in (1, 20, 300) if count < order):
        auto, chosen = best_of(pencil, count, device, "auto", math.inf)
        methods = [m for m in METHODS if m != "dense" or order <= LARGEST_DENSE]
        best, method = min(best_of(pencil, count, device, m, auto) for m in methods)
        if math.isinf(auto):
            print(f"{name}, {count} values: no answer")
            continue
        verdict = f"{auto / best:.2f} times {method}" if best < auto and method != chosen else "the best"
        print(f"{name}, {count} values on {device}: {chosen} takes {auto:.3g} s, which is {verdict}")
