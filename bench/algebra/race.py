"""Races the sparse product and the triangular solve against cuSPARSE, checks both answers and prints the ratios."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

TOLERANCE = 1e-11


def measure(program: Path, work: str, model: str) -> dict[str, float]:
    output = subprocess.run([program, work, model], stdout=subprocess.PIPE, text=True, check=True).stdout
    figures: dict[str, float] = json.loads(output)
    if figures["ritz_error"] > TOLERANCE:
        sys.exit(f"{work} {model}: Ritz is wrong by {figures['ritz_error']:.1e}")
    return figures


def versus(ours: dict[str, float], theirs: dict[str, float]) -> str:
    if "peer" not in theirs:
        return "cuSPARSE failed"
    if theirs["peer_error"] > TOLERANCE:
        return "cuSPARSE was wrong"
    return f"cuSPARSE {1e3 * theirs['peer']:.3f} ms, ratio {theirs['peer'] / ours['ritz']:.2f}"


def race_squares(program: Path) -> None:
    for model in ("poisson:128", "solid:100x60x56", "rmat:16"):
        f = measure(program, "square", model)
        print(
            f"{model} squared, {f['entries']:,} entries: Ritz {1e3 * f['ritz']:.3f} ms "
            f"(numeric pass {1e3 * f['numeric']:.3f} ms), error {f['ritz_error']:.0e}; {versus(f, f)}"
        )


def race_triangles(program: Path) -> None:
    natural, coloured = (measure(program, work, "poisson:256") for work in ("triangle", "coloured"))
    for name, f in (("as given", natural), ("coloured", coloured)):
        print(
            f"poisson:256 lower triangle {name}, {f['levels']} levels: Ritz {1e3 * f['ritz']:.3f} ms; "
            f"{versus(f, f)}; analysis {1e3 * f['ritz_analysis']:.1f} and {1e3 * f['peer_analysis']:.1f} ms"
        )
    print(f"Ritz coloured against the order as given: {versus(coloured, natural)}")


def main() -> None:
    races = {"square": race_squares, "triangle": race_triangles}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--only", choices=races)
    arguments = parser.parse_args()
    program = arguments.build / "algebra_race"
    devices = subprocess.run([arguments.build / "ritz", "devices"], capture_output=True, text=True).stdout
    if not program.exists() or "cuda:0" not in devices:
        print("These races need a GPU, and a build with CUDA and RITZ_BENCH.")
        return
    for name, race in races.items():
        if arguments.only in (None, name):
            race(program)


if __name__ == "__main__":
    main()
