#!/usr/bin/env python3
"""Races Ritz's sparse products against cuSPARSE and MKL, and `auto` against Ritz's own best format."""

import argparse
import json
import os
import subprocess
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

# Each model's bars, by the number of vectors.
GPU_MODELS = {"solid:100x60x56": {1: 1.35, 64: 4}, "poisson:256": {1: 1.4, 64: 2}, "rmat:22": {1: 1.15, 64: 1.2}}
CPU_MODELS = ["solid:60x42x40", "poisson:160", "rmat:20"]


def records(*words: object, threads: int | None = None) -> list[Any]:
    environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
    done = subprocess.run([str(word) for word in words], stdout=subprocess.PIPE, text=True, check=True, env=environment)
    return [json.loads(line) for line in done.stdout.splitlines()]


def report(model: str, turns: list[Any]) -> float:
    """Prints one race, and returns Ritz's speed over that of the peer's best variant."""
    best = min((turn for turn in turns if turn["peer"] != "naive"), key=lambda turn: turn["peer_seconds"])
    ours = median(turn["seconds"] for turn in turns)
    ratio: float = best["peer_seconds"] / ours
    others = ", ".join(f"{turn['peer']} {1e3 * turn['peer_seconds']:.3g}" for turn in turns if turn is not best)
    print(
        f"  {model:<16} x{best['width']:<3} {ratio:5.2f}x  Ritz {best['format']} {1e3 * ours:.3g} ms"
        f" (set-up {1e3 * best['setup']:.3g}), {best['peer']} {1e3 * best['peer_seconds']:.3g} ms ({others})"
    )
    return ratio


def race_cusparse(program: Path) -> None:
    print("Products against cuSPARSE")
    for model, bars in GPU_MODELS.items():
        turns = records(program, model, *bars)
        for width, bar in bars.items():
            if report(model, [turn for turn in turns if turn["width"] == width]) < bar:
                print(f"    below the bar of {bar}x")


def race_mkl(program: Path) -> None:
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        print(f"SpMV against MKL, threads: {threads}")
        ratios = [report(model, records(program, model, 1, threads=threads)) for model in CPU_MODELS]
        print(f"  geometric mean {geometric_mean(ratios):.2f}x, against a bar of 1.15x")


def race_auto(build: Path, device: str, matrices: list[str]) -> None:
    print(f"`auto` against the best format, on {device}")
    for matrix in matrices:
        result = records(build / "ritz", "bench", matrix, "--device", device, "--json")[0]
        best = min(result["formats"], key=lambda entry: entry["seconds"])
        chosen = next(entry for entry in result["formats"] if entry["name"] == result["chosen"])
        print(
            f"  {Path(matrix).name:<28} {chosen['name']:<5} {chosen['seconds'] / best['seconds'] - 1:4.0%} behind"
            f" {best['name']:<5} {1e3 * chosen['seconds']:9.3g} ms, {chosen['share']:4.0%} of"
            f" {result['bandwidth_gbs']:.0f} GB/s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--only", choices=["cusparse", "mkl", "auto-cpu", "auto-cuda"])
    parser.add_argument("matrices", nargs="*", help="files to try `auto` on, in place of the models")
    options = parser.parse_args()
    build = options.build.resolve()
    has_gpu = len(records(build / "ritz", "devices", "--json")[0]["devices"]) > 1
    if options.only in (None, "cusparse") and has_gpu:
        race_cusparse(build / "products_cusparse")
    if options.only in (None, "mkl") and (build / "products_mkl").exists():
        race_mkl(build / "products_mkl")
    if options.only in (None, "auto-cuda") and has_gpu:
        race_auto(build, "cuda", options.matrices or list(GPU_MODELS))
    if options.only in (None, "auto-cpu"):
        race_auto(build, "cpu", options.matrices or CPU_MODELS)


if __name__ == "__main__":
    main()
