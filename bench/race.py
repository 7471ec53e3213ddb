"""Races Ritz against the peers that are present, checks both answers and prints the ratios."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
import scipy.io
from exchange import read_matrix, write_matrix
from scipy.sparse import csr_matrix

HERE = Path(__file__).resolve().parent
PEERS = {
    "cusolver": "cuSOLVER sygvdx",
    "scipy": "SciPy eigsh(sigma=0)",
    "arpack": "ARPACK + CHOLMOD",
    "slepc": "SLEPc + MUMPS",
}


@dataclass(frozen=True)
class Race:
    name: str
    model: str
    count: int
    device: str
    peers: tuple[str, ...]


RACES = [
    Race("gpu-solid-12k", "solid:40x10x10", 300, "cuda", ("cusolver",)),
    Race("cpu-solid-12k", "solid:40x10x10", 300, "cpu", ("scipy", "arpack")),
    Race("cpu-solid-60k", "solid:62x20x16", 100, "cpu", ("slepc",)),
]


@dataclass(frozen=True)
class Setting:
    build: Path
    folder: Path
    runs: int
    threads: int

    def environment(self) -> dict[str, str]:
        return os.environ | {"OMP_NUM_THREADS": str(self.threads), "OPENBLAS_NUM_THREADS": str(self.threads)}

    def run(self, *words: object) -> str:
        line = [str(word) for word in words]
        return subprocess.run(
            line, cwd=self.folder, env=self.environment(), stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def ritz(self, *words: object) -> str:
        return self.run(self.build / "ritz", *words)


@dataclass(frozen=True)
class Finish:
    seconds: float
    values: npt.NDArray[np.float64]
    residual: float


def warm_median(seconds: list[float]) -> float:
    return statistics.median(seconds[1:])


def compete(setting: Setting, race: Race, name: str) -> Finish:
    script = HERE / f"contestant_{name}.py"
    program = [sys.executable, script] if script.exists() else [setting.build / f"contestant_{name}"]
    printed = setting.run(*program, setting.folder, race.count, setting.runs + 1, race.device)
    answer = np.fromfile(setting.folder / "answer")
    values, x = answer[: race.count], answer[race.count :].reshape(race.count, -1).T
    mass_x = read_matrix(setting.folder / "mass") @ x
    residuals = np.linalg.norm(read_matrix(setting.folder / "stiffness") @ x - mass_x * values, axis=0)
    if abs(x.T @ mass_x - np.eye(race.count)).max() > 1e-8:
        raise SystemExit(f"{name}: the vectors are not orthonormal")
    worst = (residuals / values / np.linalg.norm(mass_x, axis=0)).max()
    return Finish(warm_median([float(line) for line in printed.split()]), np.sort(values), worst)


def cold_command(setting: Setting, race: Race) -> tuple[float, float]:
    """Seconds and peak gigabytes of the whole command, from files to a file."""
    words = ["eig", "K.mtx", "--mass", "M.mtx", "-k", str(race.count), "--vectors", "x.npy", "--device", race.device]
    start = time.perf_counter()
    peak = setting.run(setting.build / "peak_memory", setting.build / "ritz", *words).split()[-1]
    return time.perf_counter() - start, float(peak) / 1e9


def write_inputs(setting: Setting, race: Race) -> None:
    setting.ritz("generate", race.model, "K.mtx", "--mass", "M.mtx")
    for name, file in (("stiffness", "K.mtx"), ("mass", "M.mtx")):
        write_matrix(csr_matrix(scipy.io.mmread(setting.folder / file)), setting.folder / name)


def run_race(setting: Setting, race: Race) -> None:
    write_inputs(setting, race)
    ours = compete(setting, race, "ritz")
    if ours.residual > 1e-8:
        raise SystemExit(f"ritz: a residual is {ours.residual:.1e}")
    seconds, gigabytes = cold_command(setting, race)
    print(f"{race.name}, {race.count} modes, threads: {setting.threads}")
    print(
        f"  {'Ritz':22}{ours.seconds:9.3f} s  residual {ours.residual:.0e}  command {seconds:.2f} s, {gigabytes:.2f} GB"
    )
    for name in race.peers:
        if name != "scipy" and not (setting.build / f"contestant_{name}").exists():
            print(f"  {PEERS[name]:22} not installed")
            continue
        theirs = compete(setting, race, name)
        difference = abs(theirs.values / ours.values - 1).max()
        verdict = f"Ritz is {theirs.seconds / ours.seconds:.1f}x" if difference < 1e-7 else "THE VALUES DIFFER"
        accuracy = f"residual {theirs.residual:.0e}  values within {difference:.0e}"
        print(f"  {PEERS[name]:22}{theirs.seconds:9.3f} s  {accuracy}  {verdict}")


def race_reading(setting: Setting) -> None:
    setting.ritz("generate", "solid:74x32x32", "big.mtx")
    theirs = [setting.run(sys.executable, HERE / "time_mmread.py", "big.mtx").split() for _ in range(setting.runs + 1)]
    ours = [setting.run(setting.build / "time_reading", "big.mtx").split() for _ in range(setting.runs + 1)]
    if ours[0][1] != theirs[0][1]:
        raise SystemExit("the two readers found different numbers of entries")
    our_seconds, their_seconds = (warm_median([float(run[0]) for run in runs]) for runs in (ours, theirs))
    megabytes = (setting.folder / "big.mtx").stat().st_size / 1e6
    print(f"reading {megabytes:.0f} MB of Matrix Market, threads: {setting.threads}")
    print(f"  {'Ritz, to CSR':22}{our_seconds:9.3f} s")
    print(f"  {'SciPy mmread, to COO':22}{their_seconds:9.3f} s  Ritz is {their_seconds / our_seconds:.1f}x")


def main() -> None:
    warnings.simplefilter("ignore", DeprecationWarning)
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run the races whose name holds this text")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--runs", type=int, default=3, help="warm runs, after one that is not counted")
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, cores}), help="for the CPU races")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        whole = Setting(options.build.resolve(), Path(folder), options.runs, cores)
        devices = json.loads(whole.ritz("devices", "--json"))["devices"]
        for device in devices:
            print(f"{device['name']}: {device['description']}")
        on_cpu = [Setting(whole.build, whole.folder, whole.runs, threads) for threads in options.threads]
        on_gpu = [whole] if len(devices) > 1 else []
        for race in (race for race in RACES if options.only in race.name):
            for setting in on_cpu if race.device == "cpu" else on_gpu:
                run_race(setting, race)
        for setting in on_cpu if options.only in "cpu-reading" else []:
            race_reading(setting)


if __name__ == "__main__":
    main()
