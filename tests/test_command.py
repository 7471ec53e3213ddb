"""The command as users meet it."""

import os
import pty
import signal
import subprocess

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse as sp
from library import BUILD, DEVICE
from problems import dense, grid_values, path, path_values, ring


def test_the_main_job(command, tmp_path):
    command("generate", "solid:12x4x4", "K.mtx", "--mass", "M.mtx.gz")
    report = command(
        "eig", "K.mtx", "--mass", "M.mtx.gz", "-k", 30, "--vectors", "modes.npy", "--json", "--profile"
    ).report
    stiffness, mass = (dense(scipy.io.mmread(tmp_path / name)) for name in ("K.mtx", "M.mtx.gz"))
    x, values = np.load(tmp_path / "modes.npy"), np.array(report["eigenvalues"])
    np.testing.assert_allclose(values, scipy.linalg.eigh(stiffness, mass, eigvals_only=True)[:30], rtol=1e-9)
    np.testing.assert_allclose(x.T @ mass @ x, np.eye(30), atol=1e-12)
    residuals = np.linalg.norm(stiffness @ x - mass @ x * values, axis=0) / values / np.linalg.norm(mass @ x, axis=0)
    np.testing.assert_allclose(report["residuals"], residuals, rtol=0.01, atol=1e-11)
    bounds = np.finfo(float).eps * np.sum(abs(x) * (abs(stiffness) @ abs(x) + mass @ abs(x) * values), axis=0)
    np.testing.assert_allclose(report["rounding_bounds"], bounds, rtol=1e-6)
    assert (report["converged"], report["completeness"]) == (True, "inertia")
    assert report["device"].startswith(DEVICE)
    assert {"iterate", "count", "gemm", "sparse_multiply"} <= {row["name"] for row in report["profile"]}
    phases = sum(row["seconds"] for row in report["profile"] if row["kind"] == "phase")
    assert phases <= report["seconds"]["solve"] <= report["seconds"]["total"]


def test_the_table_lists_six_values_and_their_proof(command):
    done = command("eig", "poisson:9")
    values = [float(line.split()[1]) for line in done.stdout.splitlines()[1:7]]
    np.testing.assert_allclose(values, grid_values(grid_values(path_values(9), path_values(9)), path_values(9))[:6])
    assert "inertia" in done.stdout
    assert done.stderr == ""


def test_the_table_says_which_values_are_zero_to_rounding(command, tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.block_diag([ring(9), ring(7)]))
    assert "cannot tell from zero: 2." in command("eig", "a.mtx").stdout


def test_the_low_end_of_a_graph_with_loops_is_not_taken_for_a_stiffness(command):
    report = command("eig", "rmat:12", "--json").report
    assert (report["method"], report["factorizations"]) == ("lanczos", 0)


def test_not_converging_is_exit_3_with_what_did(command, tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", path(3000))
    done = command("eig", "a.mtx", "-k", 200, "--max-iterations", 9, "--vectors", "x.mtx", "--json", status=3)
    assert done.report["converged"] is False
    assert scipy.io.mmread(tmp_path / "x.mtx").shape == (3000, len(done.report["eigenvalues"]))
    assert "limit of 9 iterations" in done.stderr


def test_ctrl_c_ends_the_progress_bar_and_keeps_what_has_converged(tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.diags(np.r_[-9, -8, np.linspace(0, 1, 60000) ** 3]))
    terminal, other_end = pty.openpty()
    words = [BUILD / "ritz", "eig", "a.mtx", "--method", "lanczos", "--vectors", "x.npy", "--device", DEVICE]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=other_end, text=True) as process:
        os.close(other_end)
        shown = b""
        while b"] 2/6" not in shown:
            shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=60)[0]
    os.close(terminal)
    assert process.returncode == 130
    assert [float(line.split()[1]) for line in printed.splitlines()[1:3]] == pytest.approx([-9, -8])
    assert np.load(tmp_path / "x.npy").shape == (60002, 2)


def test_one_triangle_is_mirrored_only_on_request(command, tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.triu(path(20)))
    said = command("eig", "a.mtx", status=2).stderr
    assert all(word in said for word in ("a.mtx", "upper", "--mirror", "--nonsymmetric"))
    np.testing.assert_allclose(command("eig", "a.mtx", "--mirror", "--json").report["eigenvalues"], path_values(20)[:6])


@pytest.mark.parametrize(
    ("upper", "lower", "diagonal", "status"),
    [
        (0.123456789012345, 0.123456789012346, 1, 0),
        (0.1234567, 0.1234568, 1, 0),  # the last printed digit
        (1e-17, 0, 1, 0),  # noise of the assembly
        (0.123456789012345, 0.123456889012345, 1, 2),
        (0.5, 0.6, 1e30, 2),  # a penalty row excuses nothing
        (1e-200, 2e-200, 1e-200, 2),
    ],
)
def test_symmetry_is_judged_entry_by_entry(command, tmp_path, upper, lower, diagonal, status):
    np.save(tmp_path / "a.npy", [[diagonal, upper, 0], [lower, min(diagonal, 2), 1], [0, 1, 5]])
    np.save(tmp_path / "m.npy", np.eye(3))
    done = command("eig", "a.npy", "--mass", "m.npy", "--mirror", "--certify", "--device", "cpu", status=status)
    assert "(1, 2)" in done.stderr if status else "rounding" in done.stdout.split("note")[1]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("eig poisson:2 -k 9", 2, "k is 9"),
        ("eig poisson:2 -k 0", 2, "-k needs"),
        ("eig poisson:2 --tol 2", 2, "tolerance"),
        ("eig poisson:2 --near nan", 2, "finite"),
        ("eig poisson:2 --all -k 2", 2, "--all"),
        ("eig poisson:2 --method magic", 2, "lanczos"),
        ("eig poisson:2 --mass poisson:3", 2, "sizes differ"),
        ("eig poisson:2 --vectors x.txt", 2, ".npy"),
        ("eig poisson:2 --vectors nowhere/x.npy", 2, "No such file"),
        ("eig poisson:2 --device tpu", 2, "tpu"),
        ("eig poisson:2 --device cuda:99", 1, "GPU"),
        ("eig poisson:100 --all", 1, "GB"),
        ("eig random:900000", 1, "GB"),
        ("eig poisson:2000", 2, "limit"),
        ("eig solid:4x4", 2, "NXxNYxNZ"),
        ("eig absent.mtx", 2, "absent.mtx"),
        ("eig .", 2, "directory"),
        ("eig", 2, "missing"),
        ("generate poisson:2 a.mtx --mass m.mtx", 2, "no mass"),
        ("generate solid:2x2x2 a.mtx --mass a.mtx", 2, "twice"),
        ("guess", 2, "no command"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(command, tmp_path, words, status, cause):
    done = command(*words.split(), status=status)
    assert cause in done.stderr
    assert (done.stdout, list(tmp_path.iterdir())) == ("", [])


def test_matrices_that_list_other_unknowns_are_not_paired_by_row(command, tmp_path):
    (tmp_path / "k.mtx").write_text("1,1, 1,1, 2.0\n2,1, 2,1, 3.0\n")
    (tmp_path / "m.mtx").write_text("2,1, 2,1, 1.0\n3,1, 3,1, 1.0\n")
    assert "by label" in command("eig", "k.mtx", "--mass", "m.mtx", status=2).stderr


def test_the_input_is_never_overwritten(command, tmp_path):
    command("generate", "poisson:2", "a.mtx")
    before = (tmp_path / "a.mtx").read_bytes()
    command("eig", "a.mtx", "--vectors", "./a.mtx", status=2)
    assert (tmp_path / "a.mtx").read_bytes() == before


def test_devices(command):
    names = [device["name"] for device in command("devices", "--json").report["devices"]]
    assert names[0] == "cpu"
    assert any(name.startswith(DEVICE) for name in names)
    assert "kernels" in command("devices").stdout


@pytest.mark.parametrize(("name", "operands"), [("eig", "A"), ("buckle", "K KG")])
def test_missing_argument_is_named(command, name, operands):
    assert f"it takes {operands}\n" in command(name, status=2).stderr
