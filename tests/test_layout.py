"""The shape of the source, as docs/architecture.md draws it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src"
FILES = sorted(path for path in SOURCE.rglob("*") if path.suffix in (".c", ".h", ".cu", ".cuh", ".cpp"))
LAYERS = [
    *["base", "matrix", "backend", "sparse", "vectors", "dense", "factor", "precond", "linear"],
    *[f"eigen/{part}" for part in ("problem", "plan", "transform", "solvers", "verify", "report", "strategies")],
    *["eigen", "mesh", "analysis", "plot", "io", "api", "mpi"],
]


def layer(name):
    return next(rank for rank, folder in enumerate(LAYERS) if name.startswith(folder + "/"))


def includes(path):
    return [name for name in re.findall(r'#include "(.*)"', path.read_text()) if "/" in name]


def reached_from(path):
    reached, waiting = set(), includes(path)
    while waiting:
        name = waiting.pop()
        waiting += [] if name in reached else includes(SOURCE / name)
        reached.add(name)
    return reached


def test_includes_go_one_way():
    names = {path: path.relative_to(SOURCE).as_posix() for path in FILES}
    assert not [(own, name) for path, own in names.items() for name in includes(path) if layer(name) > layer(own)]


@pytest.mark.parametrize(
    ("folder", "unseen"),
    [
        ("eigen/solvers", ("eigen/problem/problem.h", "eigen/plan/")),
        ("eigen/verify", ("eigen/solvers/", "eigen/plan/")),
        ("io", ("backend/",)),
    ],
)
def test_a_folder_knows_nothing_of(folder, unseen):
    paths = [path for path in FILES if path.is_relative_to(SOURCE / folder)]
    assert paths
    assert not [(path.name, name) for path in paths for name in reached_from(path) if name.startswith(unseen)]


def test_no_folder_has_over_30_files():
    folders = {path.parent for top in ("src", "cli", "python", "tests", "bench") for path in (ROOT / top).rglob("*.*")}
    counts = {folder: sum(path.is_file() for path in folder.iterdir()) for folder in folders}
    assert not [folder for folder, count in counts.items() if count > 30 and folder.name != "__pycache__"]


def test_few_places_ask_for_the_host():
    outside = [path for path in FILES if not path.is_relative_to(SOURCE / "backend")]
    assert sum(path.read_text().count("is_host") for path in outside) <= 10


def test_the_library_names_no_flag_of_the_command():
    assert not [path.name for path in FILES if re.search(r'"[^"\n]*(?<![\w-])--[a-z]{3}[^"\n]*"', path.read_text())]


def test_the_command_takes_only_the_plots_from_the_source():
    own = (ROOT / "cli").rglob("*.[ch]")
    taken = {name.split("/")[0] for path in own for name in includes(path) if (SOURCE / name).exists()}
    assert taken == {"plot"}
