"""The Python package as a guest in someone's process."""

import concurrent.futures
import ctypes.util
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from library import DEVICE

import ritz
from ritz._library import HOME, c

FORTRAN_MPI = ctypes.util.find_library("mpi_mpifh") or ctypes.util.find_library("mpichfort")


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_declarations_agree_with_the_compiler(tmp_path):
    layouts = {}
    for name, kind in c._types.items():
        if kind and issubclass(kind, ctypes.Structure):
            layouts[f"sizeof({name})"] = ctypes.sizeof(kind)
            layouts |= {f"offsetof({name}, {field})": getattr(kind, field).offset for field, _ in kind._fields_}
    layouts |= {name: value for name, value in vars(c).items() if name.startswith("RITZ_")}
    claims = "".join(f'_Static_assert({what} == {value}, "{what}");\n' for what, value in layouts.items())
    (tmp_path / "layout.c").write_text("#include <stddef.h>\n#include <ritz.h>\n" + claims)
    assert len(layouts) > 100
    subprocess.run(["cc", "-fsyntax-only", "-I", HOME / "include", tmp_path / "layout.c"], check=True)


def slow_matrix():
    return sp.diags(np.r_[1 - np.linspace(0, 1, 200_000) ** 3, 8, 9])


def press_ctrl_c_during_the_solve():
    def press():
        while signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            time.sleep(0.01)
        time.sleep(1)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    threading.Thread(target=press, daemon=True).start()


def test_ctrl_c_raises_with_what_has_converged():
    press_ctrl_c_during_the_solve()
    with pytest.raises(KeyboardInterrupt) as caught:
        ritz.eigsh(spla.aslinearoperator(slow_matrix()), device=DEVICE)
    assert isinstance(caught.value, ritz.Interrupted)
    assert set(caught.value.eigenvalues.round(9)) <= {8, 9}
    assert caught.value.eigenvectors.shape == (200_002, len(caught.value.eigenvalues))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_stops_a_solve_that_runs_no_python_of_the_users():
    n = 2_000_000
    a, start = sp.diags([-1.0, 2, -1], [-1, 0, 1], shape=(n, n), format="csr"), time.monotonic()
    press_ctrl_c_during_the_solve()
    with pytest.raises(ritz.Interrupted) as caught:
        ritz.cg(a, np.ones(n), device=DEVICE)
    assert caught.value.result[0].shape == (n,)
    assert time.monotonic() - start < 30


def test_the_gil_is_released():
    a, ticks = np.random.default_rng(0).standard_normal((3000 if DEVICE == "cuda" else 1000,) * 2), [time.monotonic()]
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        job = pool.submit(ritz.eigh, a, eigvals_only=True, device=DEVICE)
        while not job.done():
            time.sleep(0.001)
            ticks.append(time.monotonic())
    assert len(job.result()) == len(a)
    assert len(ticks) > 20


def test_threads_solve_side_by_side():
    a = ritz.read("poisson:9")
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda s: ritz.eigsh(a * s, 3, sigma=0, device=DEVICE)[0] / s, range(1, 7)))
    np.testing.assert_allclose(answers, [answers[0]] * 6)
    ritz.release_memory()


def test_an_operators_exception_comes_through():
    def broken(x):
        raise ZeroDivisionError("mine")

    a = spla.LinearOperator((500, 500), broken, dtype=float)
    with pytest.raises(ZeroDivisionError, match="mine"):
        ritz.eigsh(a, device=DEVICE)
    with pytest.raises(ZeroDivisionError, match="mine"):
        ritz.cg(ritz.read("poisson:5"), np.ones(125), callback=broken, device=DEVICE)


def test_results_outlive_their_call_and_can_be_pickled():
    vectors = ritz.eigsh(np.diag([1.0, 2, 3]), 2, device=DEVICE)[1][:, 1:]
    gc.collect()
    ritz.eigsh(np.ones((3, 3)), 2, device=DEVICE)
    assert vectors.flags.writeable
    assert vectors.ravel().tolist() == [0, 0, 1]
    error = pickle.loads(pickle.dumps(ritz.NoConvergence("why", 1, vectors)))
    assert (str(error), error.result, error.eigenvalues.shape) == ("why", 1, (3, 1))


def test_read(tmp_path):
    a = sp.random(7, 5, 0.5, random_state=1)
    scipy.io.mmwrite(tmp_path / "a.mtx", a, precision=17)
    np.save(tmp_path / "a.npy", a.toarray())
    assert np.array_equal(ritz.read(tmp_path / "a.mtx").toarray(), a.toarray())
    assert np.array_equal(ritz.read(str(tmp_path / "a.npy")), a.toarray())
    assert ritz.read("solid:2x2x2:lumped", mass=True).nnz == 24
    with pytest.raises(ritz.Error, match=r"none\.mtx"):
        ritz.read(tmp_path / "none.mtx")


def test_the_command():
    assert python("import runpy, sys; sys.argv[1:] = ['--version']; runpy.run_module('ritz')") == (
        f"ritz {ritz.__version__}\n"
    )


@pytest.mark.parametrize(
    "imports",
    [
        "import ritz; from mpi4py import MPI",
        "from mpi4py import MPI; import ritz",
        f"from mpi4py import MPI; import ctypes; ctypes.CDLL({FORTRAN_MPI!r}, ctypes.RTLD_GLOBAL); import ritz",
    ],
)
def test_beside_mpi4py(imports):
    """Sequential MUMPS defines functions with MPI's names."""
    pytest.importorskip("mpi4py")
    if subprocess.run([sys.executable, "-c", "from mpi4py import MPI"], capture_output=True, check=False).returncode:
        pytest.skip("MPI does not start here")
    if "RTLD_GLOBAL" in imports and "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("AddressSanitizer refuses RTLD_DEEPBIND")
    solve = "print(len(ritz.eigsh(ritz.read('poisson:12'), sigma=2, device='cpu')[0]))"
    assert python(f"{imports}; {solve}; print(MPI.Is_initialized(), MPI.COMM_WORLD.allreduce(5))") == "6\nTrue 5\n"
