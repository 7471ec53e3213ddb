"""Finely divided beams, whose stiffness dwarfs their damping and leaves few digits of their low values."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose

import ritz

LENGTH, BENDING, DENSITY = 2.0, 1.68e5, 23.55
FIRST = 1.875104069**2 * np.sqrt(BENDING / DENSITY) / LENGTH**2


def beam(elements, clamped=True):
    h = LENGTH / elements
    k = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]) * BENDING / h**3
    m = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]) * DENSITY * h / 420
    units, own = np.outer([1, h, 1, h], [1, h, 1, h]), 2 * np.arange(elements)[:, None] + np.arange(4)
    places = np.repeat(own, 4, 1).ravel(), np.tile(own, 4).ravel()
    free = slice(2 * clamped, None)
    return [sp.csr_matrix((np.tile((a * units).ravel(), elements), places))[free, free] for a in (k, m)]


def dashpot(k, rate):
    return sp.diags(rate * (np.arange(k.shape[0]) == k.shape[0] - 2), format="csr")


@pytest.mark.parametrize("elements", [20, 100, 1000])
def test_small_imaginary_parts_are_no_rounding(command, tmp_path, elements):
    k, m = beam(elements)
    assert_allclose(ritz.eigs(k + 200j * m, 2, m, 0, device=DEVICE)[0].imag, 200, rtol=1e-4)
    sp.save_npz(tmp_path / "a.npz", k + 200j * m)
    sp.save_npz(tmp_path / "m.npz", m)
    report = command("eig", "a.npz", "--mass", "m.npz", "-k", 2, "--near", 0, "--json").report
    assert_allclose(report["imaginary"], 200, rtol=1e-4)


def test_the_response_at_a_resonance():
    k, m = beam(100)
    load = dashpot(k, 1.0).diagonal() + 0j
    tip = ritz.factorize(k + (2j * FIRST - FIRST**2) * m, device=DEVICE).solve(load)[-2]
    assert_allclose(tip, 4 / (DENSITY * LENGTH) / (2j * FIRST), rtol=1e-2)


def test_eigs_keeps_an_asymmetry_that_could_be_rounding():
    n, wind = 100, 1e-10
    ring = sp.diags([-1 + wind, -1 - wind, 2.001, -1 + wind, -1 - wind], [1 - n, -1, 0, 1, n - 1], (n, n))
    values = ritz.eigs(ring, 3, sigma=0, device=DEVICE)[0]
    assert_allclose(values.imag.max(), 2 * wind * np.sin(2 * np.pi / n), rtol=1e-2)


@pytest.mark.parametrize("elements", [20, 400])
@pytest.mark.parametrize("rate", [0, 2])
def test_a_complex_shift_of_a_quadratic_problem(elements, rate):
    k, m = beam(elements)
    values = ritz.quadratic(k, rate * m, m, 4, 1 + 100j, device=DEVICE)[0]
    assert_allclose(values.real, -rate / 2, atol=1e-4)
    assert_allclose(abs(values[0]), FIRST, rtol=1e-4)


@pytest.mark.parametrize(("elements", "rate"), [(1000, 1e4), (200, 1e5), (20, 1e7)])
def test_creep_against_a_dashpot_is_no_rigid_motion(elements, rate):
    k, m = beam(elements)
    found = ritz.modes(k, m, 3, damping=dashpot(k, rate), device=DEVICE)
    assert (found.rigid_body_modes, found.damping_ratios[0]) == (0, 1)
    assert_allclose(2 * np.pi * found.frequencies_hz[0], 3 * BENDING / LENGTH**3 / rate, rtol=1e-2)


def test_a_rigid_motion_and_its_decay_are_two_modes():
    k, m = beam(400, clamped=False)
    found = ritz.modes(k, m, 5, damping=2 * m, device=DEVICE)
    assert found.rigid_body_modes == 2
    assert_allclose(found.frequencies_hz[2:4], 1 / np.pi, rtol=0.05)


@pytest.mark.parametrize("elements", [500, 1000])
def test_light_damping_leaves_the_frequency(elements):
    k, m = beam(elements)
    found = ritz.modes(k, m, 4, damping=dashpot(k, 50.0), device=DEVICE)
    assert_allclose(2 * np.pi * found.frequencies_hz[0], FIRST, rtol=1e-3)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_product_is_hermitian_to_rounding(dtype):
    x = np.random.default_rng(0).standard_normal((60, 120)).view(complex).astype(dtype)
    a = (x * np.linspace(-1, 2, 60).astype(dtype)) @ x.T.conj()
    assert_allclose(ritz.eigsh(a, 3, which="LA", device=DEVICE)[0], np.linalg.eigvalsh(a)[-3:], rtol=1e-4)
