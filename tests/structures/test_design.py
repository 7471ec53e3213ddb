"""A share of the mass, sweeps, diagnoses, responses and reduced models, against dense LAPACK."""

import pickle
import re

import exports
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from jobs import SOLID, STEEL, bar, labels_of, needs_calculix, plate, run, truss
from library import DEVICE
from numpy.testing import assert_allclose
from problems import beam

import ritz


def tower(seed=0, levels=8):
    """Held at its feet."""
    k, m = (a[9:, 9:] for a in truss(seed, levels)[2:])
    k.labels = labels_of(range(4, 3 * levels + 1))
    return k, m


def block(name="solid:14x5x4"):
    return ritz.read(name), ritz.read(name, mass=True)


@pytest.mark.parametrize("fraction", [0.3, 0.9, 0.97])
@pytest.mark.parametrize("model", [tower, block, lambda: tower(levels=60)])
def test_the_fewest_modes_for_a_share_of_the_mass(model, fraction):
    k, m = model()
    values, shapes = scipy.linalg.eigh(k.toarray(), m.toarray())
    motions = np.equal.outer(k.labels[:, 1], [1, 2, 3]) * 1.0
    shares = np.cumsum((shapes.T @ m @ motions) ** 2, axis=0) / np.diag(motions.T @ m @ motions)
    found = ritz.modes(k, m, mass_fraction=fraction, device=DEVICE)
    assert_allclose(found.eigenvalues, values[: 1 + np.argmax(shares.min(1) >= fraction)], rtol=1e-6)
    assert found.completeness in ("inertia", "full")


def test_a_share_of_the_mass_goes_on_from_the_modes_in_hand(command):
    words = "modes", "solid:20x8x8", "--json", "--device", DEVICE, "--method", "shift-invert"
    grown = command(*words, "--mass-fraction", 0.93).report
    assert len(grown["kinds"]) > 16
    assert grown["factorizations"] == 2
    assert "fall short" in command(*words, "--mass-fraction", 0.93, "-k", 3).report["notes"][0]
    assert "such as 0.9" in command(*words, "--mass-fraction", 90, status=2).stderr


def test_all_of_a_singular_mass():
    k, m = tower()
    light = sp.diags(m.diagonal() * (k.labels[:, 0] % 2))
    assert len(ritz.modes(k, light, mass_fraction=1, device=DEVICE).kinds) == 30
    with pytest.raises(ritz.InputError, match="which unknowns are translations"):
        ritz.modes(k.copy(), m, mass_fraction=0.5)


@pytest.mark.parametrize("change", [0, 0.01, 3])
@pytest.mark.parametrize("count", [1, 7, 20])
def test_a_sweep_finds_the_new_lowest_modes(change, count):
    k, m = block()
    weights = sp.diags(1 + change * np.linspace(0, 1, k.shape[0]) ** 4)
    changed = sp.csr_array(weights @ m @ weights)
    first = pickle.loads(pickle.dumps(ritz.modes(k, m, count, fix=[0, 5], device=DEVICE)))
    for _ in range(2):
        second = ritz.modes(k, changed, fix=[0, 5], start=first, method="shift-invert", device=DEVICE)
        assert_allclose(second.eigenvalues, ritz.modes(k, changed, count, fix=[0, 5]).eigenvalues, rtol=1e-8)
        assert second.completeness == "inertia"


@pytest.mark.parametrize("picks", [[0, 1, 2, 4, 5], [9, 8, 7, 6, 5], [0, 0, 0, 0, 0]])
def test_a_start_that_lacks_a_mode_does_not_lose_it(picks):
    k, m = block()
    whole = ritz.modes(k, m, 10, device=DEVICE)
    found = ritz.modes(k, m, 5, start=whole.vectors[:, picks], method="shift-invert", device=DEVICE)
    assert_allclose(found.eigenvalues, whole.eigenvalues[:5], rtol=1e-8)


@pytest.mark.parametrize("name", ["shapes.npy", "shapes.csv"])
def test_a_start_saves_a_factorization(command, name):
    words = "modes", "solid:14x5x4", "-k", 8, "--json", "--device", DEVICE, "--method", "shift-invert"
    cold = command(*words, "--vectors", name).report
    warm = command(*words, "--start", name).report
    assert (cold["factorizations"], warm["factorizations"], warm["completeness"]) == (2, 1, "inertia")
    assert_allclose(warm["eigenvalues"], cold["eigenvalues"], rtol=1e-9)
    assert "sizes differ" in command("modes", "solid:4x4x4", "--start", name, status=2).stderr


def notes_of(k, m, count=10, **options):
    return " ".join(ritz.modes(k, m, count, device=DEVICE, **options).notes)


def test_loose_parts_and_mechanisms_are_named():
    (k, m), (_, _, free_k, free_m) = tower(), truss(levels=2)
    both = [sp.block_diag(pair, "csr") for pair in ((k, free_k), (m, free_m))]
    labels = np.vstack([k.labels, labels_of(range(701, 707))])
    assert "nodes 701, 702, 703, 704, 705 and 706 to the rest" in notes_of(*both, dofs=labels)
    assert "loose part: nothing joins rows 64, 65" in notes_of(*both)
    for body_k, body_m in (k, m), truss()[2:]:
        bar = np.r_[np.zeros(body_k.shape[0] - 3), 1, 2, 3, -1, -2, -3]
        hanging = sp.block_diag([body_k, np.zeros((3, 3))]) + sp.csr_array(1e6 * np.outer(bar, bar))
        labels = labels_of([*range(1, body_k.shape[0] // 3 + 1), 99])
        said = notes_of(hanging, sp.block_diag([body_m, np.eye(3)]), dofs=labels)
        assert "mechanism" in said
        assert " 99" in said.split(",")[0] or "nodes 99," in said


def test_healthy_models_get_no_note():
    _, _, k, m = truss()
    assert notes_of(k, m) == notes_of(k, m, dofs=labels_of(range(1, 25))) == notes_of(*tower()) == ""
    for clamped in False, True:
        k, m = beam(30, clamped, lumped=True)
        assert notes_of(k, m) == notes_of(k, m, dofs=labels_of(range(1, k.shape[0] // 2 + 1), (2, 6))) == ""


def test_an_indefinite_mass_points_to_buckling(command, tmp_path):
    np.save(tmp_path / "k.npy", np.eye(3))
    np.save(tmp_path / "g.npy", np.diag([1.0, -1, 2]))
    assert "ritz buckle" in command("eig", "k.npy", "--mass", "g.npy", "-k", 1, status=2).stderr


def test_matrices_that_were_read_are_matched_by_their_labels(tmp_path):
    k, m = tower()
    labels, light = k.labels.tolist(), m.toarray()[6:, 6:]
    (tmp_path / "k.mtx").write_text(exports.abaqus(np.tril(k.toarray()), labels))
    (tmp_path / "m.mtx").write_text(exports.abaqus(light, labels[6:]))
    files = tmp_path / "k.mtx", tmp_path / "m.mtx"
    wanted, read = ritz.modes(*files, device=DEVICE), [ritz.read(path) for path in files]
    for given in read, (read[0], files[1]), (files[0], read[1]):
        assert_allclose(ritz.modes(*given, device=DEVICE).effective_mass, wanted.effective_mass, atol=1e-9)
    assert ritz.reduce(*read, [(24, 1)], 3, device=DEVICE).K.shape == (4, 4)


def test_assurance_criterion():
    x = np.array([[1, 1], [0, 1j], [0, 0]])
    assert_allclose(ritz.mac(x, 1e-200 * x[:, ::-1]), [[0.5, 1], [1, 0.5]])
    assert_allclose(ritz.mac(x[:, 0], np.zeros(3)), [[0]])


@pytest.mark.parametrize("held", [[], list(range(9))])
def test_response_with_the_static_rest(held):
    _, _, k, m = truss()
    found = ritz.modes(k, m, 30, fix=held, dofs=labels_of(range(1, 25)), device=DEVICE)
    hertz, free = np.linspace(0.01, 1, 7) * found.frequencies_hz[7], np.arange(len(held), 72)
    values, x = scipy.linalg.eigh(*(a.toarray()[np.ix_(free, free)] for a in (k, m)))
    values[: found.rigid_body_modes], w = 0, 2 * np.pi * hertz[:, None]
    exact = ((2j * x[-1] + x[-5]) / (values - w**2 + 0.04j * w * np.sqrt(values))) @ x[[-1, -20]].T
    got = ritz.response(k, m, found, {(24, 3): 2j, (23, 2): 1}, hertz, damping_ratio=0.02, at=[71, 52], device=DEVICE)
    assert_allclose(got, exact, rtol=0.02)
    assert_allclose(got[0], exact[0], rtol=1e-4)
    assert not ritz.response(k, m, found, np.ones(72), 1, device=DEVICE)[:, held].any()


def test_a_reduced_model_and_its_cards(tmp_path):
    k, m = tower()
    reduced = ritz.reduce(k, m, [(24, 3), (10, 1), (24, 1)], 12, device=DEVICE)
    rows = [62, 18, 60]
    assert_allclose(np.linalg.inv(reduced.K)[:3, :3], np.linalg.inv(k.toarray())[np.ix_(rows, rows)], rtol=1e-8)
    whole, small = ritz.modes(k, m, 3).frequencies_hz, ritz.modes(reduced.K, reduced.M, 3).frequencies_hz
    assert np.all((small >= whole * (1 - 1e-9)) & (small < 1.005 * whole))
    reduced.write(tmp_path / "small.pch")
    order = np.lexsort(reduced.labels.T[::-1])
    for name, wanted in ("KAAX", reduced.K), ("MAAX", reduced.M):
        back = ritz.read(f"{tmp_path}/small.pch:{name}")
        assert np.array_equal(back.labels, reduced.labels[order])
        assert_allclose(back.toarray(), wanted[np.ix_(order, order)], rtol=1e-10)
    with pytest.raises(ritz.InputError, match="node 2, direction 1"):
        ritz.reduce(k, m, [(2, 1)], 2)
    for count in 0, 7:
        with pytest.raises(ritz.InputError, match="keep more"):
            ritz.reduce(*truss()[2:], [0], count)
    with pytest.raises(ritz.InputError, match="not symmetric"):
        ritz.reduce(sp.tril(k), m, [0], 0)


def test_a_response_needs_the_lowest_modes():
    k, m = tower()
    with pytest.raises(ritz.InputError, match="start at 0"):
        ritz.response(k, m, ritz.modes(k, m, band=(50, 100)), np.ones(63), 70)


@needs_calculix
def test_a_shell_takes_a_force_at_a_node(tmp_path):
    run(tmp_path, plate("S4R") + "*BOUNDARY\nA0,1,6\n")
    k, m = ritz.read(tmp_path / "job.sti"), ritz.read(tmp_path / "job.mas")
    found = ritz.modes(k, m, 10, device=DEVICE)
    assert "density" not in " ".join(found.notes)
    faces = np.all(k.labels == (45, 3), axis=1) / 2
    got = ritz.response(k, m, found, {(45, 3): 1}, 0, at=[(45, 3)], device=DEVICE)
    assert_allclose(got, [[faces @ np.linalg.solve(k.toarray(), faces)]], rtol=1e-5)


@needs_calculix
def test_a_plane_model_needs_no_mass_along_z(tmp_path):
    flat = re.sub(r"(?m)^(\d+,[\d.]+,[\d.]+),[\d.]+$", r"\1,0", plate("CPS4"))
    run(tmp_path, flat.split(STEEL)[0] + SOLID + "1\n*BOUNDARY\nA0,1,2\n")
    assert len(ritz.modes(tmp_path / "job.sti", tmp_path / "job.mas", mass_fraction=0.7).frequencies_hz) <= 4


@needs_calculix
def test_a_reduced_free_solid_is_read_back_without_alarm(tmp_path):
    run(tmp_path, bar() + SOLID)
    kept = labels_of([1, 3, 9, 63])
    ritz.reduce(tmp_path / "job.sti", tmp_path / "job.mas", kept, 8, device=DEVICE).write(tmp_path / "job.pch")
    found = ritz.modes(f"{tmp_path}/job.pch:KAAX", f"{tmp_path}/job.pch:MAAX", 8)
    assert found.rigid_body_modes == 6
    assert not re.search("negative|act as rotations", " ".join(found.notes))
