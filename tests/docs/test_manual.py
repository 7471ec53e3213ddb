"""Runs the examples of each page in their order, in a folder with the files that they name.

A block with a title is saved as that file. The languages sh, python and c are run. `bash` is for the commands that
build, install and time Ritz, and `py` and `cpp` are for signatures.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import inputs
import pytest
from library import BUILD

import ritz

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.S | re.M)
ANY_RANKS = {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"}


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    if "libasan" in os.environ.get("LD_PRELOAD", "") or not all(map(shutil.which, ("ccx", "gmsh"))):
        pytest.skip("the examples need CalculiX, gmsh and a build without sanitizers")
    folder = tmp_path_factory.mktemp("files")
    inputs.write_all(folder)
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True, capture_output=True)
    return folder


def shell(text):
    done = subprocess.run(["bash", "-euc", text], capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, text + done.stderr


def run_python(text, page, names):
    """Returns the optional packages that it lacks."""
    try:
        exec(compile(text, page.name, "exec"), names)
    except ImportError as error:
        if not re.search(r"(?m)^(import|from) (torch|ritz.sklearn|matplotlib)", text):
            raise
        return [str(error)]
    return []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_examples_run(page, files, prefix, tmp_path, monkeypatch):
    if page.name == "mpi.md" and not (BUILD / "ritz-mpi").exists():
        pytest.skip("this build has no MPI")
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    pc_folder = next(prefix.rglob("ritz.pc")).parent
    places = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "PKG_CONFIG_PATH": pc_folder, "CMAKE_PREFIX_PATH": prefix}
    for name, value in (places | dict.fromkeys(ANY_RANKS, 1)).items():
        monkeypatch.setenv(name, str(value))
    names, missing = {}, []
    for language, title, text in BLOCK.findall(page.read_text()):
        assert language in ("sh", "python", "c", "bash", "py", "cpp", "text", "cmake")
        if title:
            Path(title).write_text(text)
        elif language == "sh":
            shell(text)
        elif language == "python":
            missing += run_python(text, page, names)
        elif language == "c":
            Path("example.c").write_text(text)
            shell("cc -Wall -Werror example.c -o example $(pkg-config --cflags --libs ritz) -lm && ./example")
    if missing:
        pytest.skip(f"all ran but the examples that need {missing}")


def test_the_reference_is_current_and_whole(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/make_reference.py", BUILD, "--into", tmp_path], check=True)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_text() for path in (ROOT / "docs/reference").iterdir()}, "run make reference"
    headers = "".join(path.read_text() for path in (ROOT / "include").iterdir())
    headings = "".join(re.findall(r"(?m)^#.*", made["c.md"] + made["python.md"]))
    calls = re.findall(r"(?m)^RITZ_API[^(]*?(\w+)\(", headers) + [f"ritz.{name}" for name in ritz.__all__]
    assert len(calls) > 120
    assert not [name for name in calls if f"`{name}`" not in headings]


@pytest.mark.parametrize(
    ("line", "offered"),
    [("ritz mo", "modes"), ("ritz modes --mass-f", "--mass-fraction"), ("ritz eig --which la", "largest")],
)
def test_completion_in_bash(command, line, offered):
    words = f"COMP_WORDS=({line}); COMP_CWORD={len(line.split()) - 1}"
    script = f'{command("completion", "bash").stdout}\n{words}; _ritz; echo "${{COMPREPLY[*]}}"'
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout.split() == [
        offered
    ]


def test_the_manual_page_and_the_completions_have_every_option(command):
    options = set(re.findall(r"`--([\w-]+)", command("manual", "--markdown").stdout))
    assert len(options) > 30
    for words in ("manual",), ("completion", "bash"), ("completion", "zsh"), ("completion", "fish"):
        text = command(*words).stdout.replace("\\-", "-")
        assert not [option for option in options if option not in text], words


def test_the_library_loads_few_others():
    listed = subprocess.run(["ldd", BUILD / "libritz.so"], capture_output=True, text=True, check=True).stdout
    assert len(listed.splitlines()) <= 25
