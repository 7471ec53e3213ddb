"""Ritz as a guest: forks, signals, limits, and the process's own state."""

import ctypes
import json
import os
import resource
import signal
import subprocess
import sys
import textwrap
import time

import pytest
from library import BUILD, DEVICE
from numpy.testing import assert_allclose
from problems import grid, grid_values, path, path_values

IS_SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")
needs_plain_memory = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer maps terabytes")
needs_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="no GPU")


def printed_by(script, **environment):
    prelude = f"import json, os, ritz, signal, threading\nfrom problems import grid, path\nDEVICE = {DEVICE!r}\n"
    done = subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(script)],
        cwd=os.path.dirname(__file__),
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=200,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def wait_for_handler(process, number):
    for _ in range(3000):
        with open(f"/proc/{process.pid}/status") as status:
            caught = next(int(line.split()[1], 16) for line in status if line.startswith("SigCgt"))
        if caught >> (number - 1) & 1:
            return
        time.sleep(0.01)
    raise AssertionError("the command never took the signal")


def test_a_forked_child_solves_after_a_threaded_parent():
    script = """
        a = grid(path(150), path(140))
        ritz.eigsh(a, 3, sigma=0, device=DEVICE)
        if os.fork() == 0:
            signal.alarm(100)
            print(ritz.eigsh(a, 3, sigma=0)[0].tolist(), flush=True)
            os._exit(0)
        assert os.wait()[1] == 0
    """
    assert_allclose(
        printed_by(script, OMP_NUM_THREADS="2"), grid_values(path_values(150), path_values(140))[:3], rtol=1e-8
    )


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer's malloc stays locked in a child if another thread held it")
def test_a_child_solves_though_it_was_forked_during_a_solve():
    script = """
        a = grid(grid(path(20), path(21)), path(22))
        solve, statuses = lambda: ritz.eigsh(a, 2, sigma=0, device="cpu"), []
        for round in range(6):
            busy = threading.Thread(target=solve)
            busy.start()
            busy.join(0.03 * round + 0.02)
            if os.fork() == 0:
                signal.alarm(60)
                solve()
                os._exit(0)
            statuses.append(os.wait()[1])
            busy.join()
        print(statuses)
    """
    assert printed_by(script, OMP_NUM_THREADS="2") == [0] * 6


def test_the_programs_handler_gets_sigterm_during_an_ordering():
    script = """
        signal.signal(signal.SIGTERM, lambda *_: None)
        finished = threading.Event()
        def send():
            while not finished.wait(0.01):
                os.kill(os.getpid(), signal.SIGTERM)
        threading.Thread(target=send).start()
        try:
            print(ritz.eigsh(grid(path(170), path(180)), 2, sigma=0, device=DEVICE)[0].tolist())
        finally:
            finished.set()
    """
    assert_allclose(printed_by(script), grid_values(path_values(170), path_values(180))[:2], rtol=1e-8)


@pytest.mark.parametrize("factor", ["multifrontal", "mumps"])
def test_a_solve_leaves_rand_alone(ritz, factor):
    libc, draws = ctypes.CDLL(None), []
    for solves in (False, True):
        libc.srand(11)
        if solves:
            ritz.eig(grid(path(60), path(50)), k=2, method="shift-invert", factor=factor)
        draws.append([libc.rand() for _ in range(3)])
    assert draws[0] == draws[1]


def test_the_stubs_of_sequential_mumps_stay_out_of_the_program():
    script = """
        import ctypes
        from library import BUILD, Ritz
        library = ctypes.CDLL(str(BUILD / "libritz.so"), ctypes.RTLD_GLOBAL)
        Ritz().eig(grid(path(30), path(30)), k=2, method="shift-invert", factor="mumps")
        print(json.dumps([hasattr(scope, "mpi_init_") for scope in (library, ctypes.CDLL(None))]))
    """
    assert printed_by(script) == [False, False]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "words",
    [
        ["eig", "poisson:80", "-k", "200", "--method", "shift-invert", "--vectors"],
        ["cluster", "rmat:19", "-k", "200", "--out"],
    ],
    ids=["eig", "cluster"],
)
def test_a_signal_before_any_result_keeps_the_earlier_output(tmp_path, words, number):
    (tmp_path / "x.csv").write_text("earlier")
    with subprocess.Popen([BUILD / "ritz", *words, "x.csv", "--device", "cpu"], cwd=tmp_path) as process:
        try:
            wait_for_handler(process, number)
            process.send_signal(number)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("x.csv", "earlier")]


def test_a_limit_on_file_size_leaves_nothing_behind(command, tmp_path):
    words = "eig", "poisson:10", "-k", 3, "--vectors", "x.npy"
    assert "x.npy" in command(*words, status=1, preexec_fn=limited(resource.RLIMIT_FSIZE, 5000)).stderr
    assert not list(tmp_path.iterdir())


@needs_plain_memory
@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
@pytest.mark.parametrize("megabytes", [150, 280, 420, 700])
def test_the_command_ends_under_a_limit_on_addresses(kind, megabytes):
    words = [BUILD / "ritz", "eig", "poisson:16", "-k", "30", "--device", "cpu"]
    done = subprocess.run(
        words, capture_output=True, text=True, timeout=100, preexec_fn=limited(kind, megabytes << 20), check=False
    )
    assert done.returncode == 0 or (done.returncode == 1 and "memory" in done.stderr), done.stderr


@needs_gpu
def test_auto_takes_the_cpu_if_the_kernels_cannot_load(command):
    unloadable = os.environ | {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}
    words = "eig", "poisson:60", "-k", 2, "--json", "--device"
    assert command(*words, "auto", env=unloadable).report["device"].startswith("cpu")
    assert "kernels" in command(*words, "cuda", env=unloadable, status=1).stderr


@needs_gpu
def test_the_callers_cuda_context_stays_current():
    script = """
        import ctypes
        driver, own, seen = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), []
        assert driver.cuInit(0) == 0
        for has_own in (False, True):
            assert not has_own or driver.cuCtxCreate_v2(ctypes.byref(own), 0, 0) == 0
            ritz.eigsh(grid(path(40), path(50)), 2, sigma=0, device=DEVICE)
            current = ctypes.c_void_p()
            assert driver.cuCtxGetCurrent(ctypes.byref(current)) == 0
            seen.append(current.value == own.value)
        print(json.dumps(seen))
    """
    assert printed_by(script) == [True, True]
