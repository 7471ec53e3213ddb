"""Races Jacobi against cuSOLVER and against the plain kernel, checks both answers and prints the ratios."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

EPS = sys.float_info.epsilon
ERRORS = ("residual", "orthogonality")
SPECTRA = ("uniform", "graded", "clustered", "repeated", "rank-one")

Figures = dict[str, Any]


def measure(program: Path, *words: object) -> list[Figures]:
    output = subprocess.run([program, *map(str, words)], stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def describe(f: Figures) -> str:
    sweeps = f", {f['sweeps']} sweeps" if f.get("sweeps") else ""
    errors = "".join(f", {key} {f[key] / EPS:.0f} eps" for key in ERRORS if key in f)
    return f"{f['name']} {1e3 * f['seconds']:.2f} ms{sweeps}{errors}"


def compare(title: str, ours: Figures, *peers: Figures) -> bool:
    """Prints the race, and returns whether Ritz is within ten times each peer's errors, or under 20 eps."""
    accurate = all(ours[key] <= max(20 * EPS, 10 * peer[key]) for peer in peers for key in ERRORS)
    print(f"{title}: {describe(ours)}{'' if accurate else ', NOT ACCURATE ENOUGH'}")
    for peer in peers:
        print(f"    {describe(peer)}; ratio {peer['seconds'] / ours['seconds']:.2f}", flush=True)
    return accurate


def race_syevj(build: Path, orders: list[int]) -> list[bool]:
    def race(n: int) -> bool:
        ours = measure(build / "jacobi_race", "random", n, 1, 3, "ritz")
        peer = measure(build / "jacobi_race", "random", n, 1, 3 if n < 5000 else 1, "syevj")
        return compare(f"random:{n}", *ours, *peer)

    return [race(n) for n in orders or [4096, 12000]]


def race_batches(build: Path, orders: list[int]) -> list[bool]:
    def race(n: int, count: int) -> bool:
        names = "ritz-batch", "syevjBatched", "XsyevBatched"
        return compare(f"{count} of order {n}", *measure(build / "jacobi_race", "random", n, count, 7, *names))

    return [race(n, 2**22 // max(n, 16) ** 2) for n in orders or [32, 64]]


def race_spectra(build: Path, orders: list[int]) -> list[bool]:
    return [
        compare(f"{kind}, order {n}", *measure(build / "jacobi_race", kind, n, 1, 1, "ritz", "syevd"))
        for n in orders or [12000]
        for kind in SPECTRA
    ]


def show_steps(build: Path, orders: list[int]) -> list[bool]:
    for n in orders or [2048]:
        steps = measure(build / "jacobi_race", "random", n, 1, 1, "plain")
        steps += measure(build / "jacobi_steps", n)
        steps += measure(build / "jacobi_race", "random", n, 1, 3, "ritz-double", "ritz")
        print(f"Steps at order {n}; the last two are whole solves, with upload and verification")
        for step in steps:
            print(f"    {describe(step)}; gain {steps[0]['seconds'] / step['seconds']:.1f}", flush=True)
    return []


def main() -> None:
    races = {"syevj": race_syevj, "batches": race_batches, "spectra": race_spectra, "steps": show_steps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--only", choices=races)
    parser.add_argument("--orders", type=int, nargs="+", default=[])
    arguments = parser.parse_args()
    devices = subprocess.run([arguments.build / "ritz", "devices"], capture_output=True, text=True).stdout
    if not (arguments.build / "jacobi_race").exists() or "cuda:0" not in devices:
        print("These races need a GPU, and a build with CUDA and RITZ_BENCH.")
        return
    chosen = [race for name, race in races.items() if arguments.only in (None, name)]
    verdicts = [verdict for race in chosen for verdict in race(arguments.build, arguments.orders)]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
