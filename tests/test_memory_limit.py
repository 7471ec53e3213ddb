"""`--memory` and `limit_memory`."""

import os

import pytest
from library import DEVICE
from numpy.testing import assert_allclose

import ritz

pytestmark = pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="a sanitizer holds freed memory")
on_cpu = pytest.mark.skipif(DEVICE != "cpu", reason="a GPU keeps such a factor on the host")
on_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="no GPU")
MEGABYTE = 1 << 20


@pytest.mark.parametrize("size", ["", "G", "-1G", "0", "12Q", "nan", "1e30G", "5"])
def test_a_size_that_is_none_is_refused(command, size):
    assert "--memory" in command("eig", "poisson:5", "--memory", size, status=2).stderr


@pytest.mark.parametrize("size", ["8G", "8g", "8192M", "8e9"])
def test_a_roomy_limit_changes_nothing(command, size):
    words = "eig", "poisson:12", "-k", 5, "--json"
    assert command(*words, "--memory", size).report["eigenvalues"] == command(*words).report["eigenvalues"]


def test_a_job_that_cannot_fit_is_refused_with_its_need(command):
    assert "needs" in command("eig", "poisson:60", "-k", 400, "--memory", "100M", status=1).stderr


@on_cpu
def test_a_factorization_is_held_to_the_limit_whichever_engine_makes_it(command):
    words = "solve", "poisson:35", "--method", "direct", "--device", "cpu", "--memory", "60M"
    assert "needs" in command(*words, status=1).stderr


@on_gpu
def test_a_factor_larger_than_the_limit_gives_the_same_modes(command):
    model = "solid:120x24x24"
    words = "eig", model, "--mass", model, "-k", 6, "--method", "shift-invert", "--json"
    free = command(*words).report
    limit = int(0.6 * free["peak_bytes"])
    held = command(*words, "--memory", limit).report
    assert held["peak_bytes"] <= limit
    assert (held["method"], held["completeness"]) == ("shift-invert (multifrontal)", "inertia")
    assert_allclose(held["eigenvalues"], free["eigenvalues"], rtol=1e-8)


def test_python_sets_and_lifts_the_limit():
    a = ritz.read("poisson:30")
    try:
        ritz.limit_memory(1.5 * MEGABYTE)
        with pytest.raises(MemoryError):
            ritz.eigsh(a, 100, which="SA", device=DEVICE)
    finally:
        ritz.limit_memory(None)
    assert len(ritz.eigsh(a, 1, device=DEVICE)[0]) == 1
    for size in 0, -1, True, float("nan"):
        with pytest.raises(ritz.InputError):
            ritz.limit_memory(size)
