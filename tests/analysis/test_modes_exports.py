"""What `ritz modes` may claim of an export: the digits that hold, the kinds of modes, and the effective masses."""

import csv
import itertools

import exports
import numpy as np
import pytest
import scipy.linalg as la
from library import DEVICE
from numpy.testing import assert_allclose
from problems import beam, dense, path


def rounded(a, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits - 1}e}"))(dense(a))


@pytest.fixture
def modes(command, tmp_path):
    def run(stiffness, mass, *words, labels=None):
        (tmp_path / "job.sti").write_text(exports.triplets(np.triu(stiffness)))
        (tmp_path / "job.mas").write_text(exports.triplets(np.triu(mass)))
        if labels:
            (tmp_path / "job.dof").write_text("".join(f"{node}.{direction}\n" for node, direction in labels))
        return command("modes", "job.sti", "job.mas", "--device", DEVICE, *words)

    return run


def uneven_beam(elements, clamped):
    """With entries that need all their digits."""
    stiffness, mass = map(dense, beam(elements, clamped))
    units = np.random.default_rng(0).uniform(1, 2, len(mass))
    return stiffness * np.outer(units, units), mass * np.outer(units, units)


@pytest.mark.parametrize("digits", [8, 11, 14])
def test_the_uncertainty_covers_what_the_rounding_did(modes, digits):
    stiffness, mass = uneven_beam(20, clamped=True)
    wanted = 1 / np.sqrt(la.eigvalsh(mass, stiffness)[:-6:-1]) / (2 * np.pi)
    report = modes(rounded(stiffness, digits), rounded(mass, digits), "-k", 5, "--json").report
    assert report["kinds"] == ["elastic"] * 5
    assert (abs(report["frequencies_hz"] - wanted) <= report["uncertainties_hz"]).all()
    assert report["uncertainties_hz"][0] < 10.0 ** (7 - digits) * wanted[0]


def test_a_clamped_beam_in_too_few_digits_is_not_called_free(modes):
    few = [rounded(a, 7) for a in uneven_beam(100, clamped=True)]
    report = modes(*few, "-k", 12, "--json").report
    assert (report["rigid_body_modes"], report["kinds"][0], report["kinds"][-1]) == (0, "unresolved", "elastic")
    assert "digits" in " ".join(report["notes"])
    assert "not resolved" in modes(*few, "-k", 12).stdout


def test_a_free_beam_in_few_digits_keeps_its_rigid_modes(modes):
    report = modes(*(rounded(a, 6) for a in uneven_beam(5, clamped=False)), "-k", 4, "--json").report
    assert report["kinds"] == ["rigid", "rigid", "elastic", "elastic"]


def test_multiples_of_one_number_are_exact(modes):
    report = modes(65625 * dense(path(1000)), np.eye(1000), "-k", 2, "--json").report
    assert report["kinds"] == ["elastic"] * 2
    assert report["uncertainties_hz"][0] < 1e-8


def tower_with_a_rigid_top(storeys=5):
    """A space truss. As in CalculiX, the last three unknowns are the top's rotations."""
    points = np.array([(x, y, z) for z in range(storeys + 1) for x in (0, 1) for y in (0, 1.3)])
    stiffness, mass = np.zeros((2, points.size, points.size))
    for i, j in itertools.combinations(range(len(points)), 2):
        if abs(points[i, 2] - points[j, 2]) <= 1:
            ends, along = (
                np.r_[3 * i : 3 * i + 3, 3 * j : 3 * j + 3],
                np.r_[points[j] - points[i], points[i] - points[j]],
            )
            stiffness[np.ix_(ends, ends)] += 1e6 * np.outer(along, along)
            mass[np.ix_(ends, ends)] += np.kron([[2, 1], [1, 2]], np.eye(3)) / 6
    top = np.vstack([np.c_[np.eye(3), np.cross(point, np.eye(3))] for point in points[-4:]])
    motion = la.block_diag(np.eye(points.size - 12)[:, 12:], top)
    return motion.T @ stiffness @ motion, motion.T @ mass @ motion


def test_rotations_that_are_labelled_as_translations(modes):
    stiffness, mass = tower_with_a_rigid_top()
    nodes = len(mass) // 3
    labels = list(itertools.product(range(1, nodes + 1), (1, 2, 3)))
    report = modes(stiffness, mass, "-k", 5, "--json", labels=labels).report
    along_x = np.r_[np.tile([1.0, 0, 0], nodes - 1), 0, 0, 0]
    wanted = (la.eigh(stiffness, mass)[1][:, :5].T @ mass @ along_x) ** 2
    assert_allclose(report["effective_mass"]["x"], wanted, rtol=1e-6, atol=1e-9)
    assert report["total_mass"]["x"] == pytest.approx(along_x @ mass @ along_x)
    assert "act as rotations" in " ".join(report["notes"])


def test_incompatible_modes_carry_no_mass_of_their_own(modes):
    """One C3D8I on springs. CalculiX labels its three inner modes as nodes."""
    corners = np.array(list(itertools.product((-1, 1), repeat=3)))
    gauss = corners / np.sqrt(3)
    shapes = np.c_[(1 + gauss[:, None] * corners).prod(2) / 8, 1 - gauss**2]
    mass = np.kron(shapes.T @ shapes / 8, np.eye(3))
    labels = list(itertools.product(range(1, 12), (1, 2, 3)))
    report = modes(np.diag(np.arange(1.0, 34)), mass, "-k", 24, "--json", labels=labels).report
    assert report["total_mass"] == pytest.approx(dict.fromkeys("xyz", 1))
    assert sum(report["effective_mass"]["y"]) == pytest.approx(1)


def test_shapes_tell_repeated_labels_apart(modes, tmp_path):
    stiffness, mass = np.diag(np.arange(1.0, 10)), np.eye(9)
    modes(stiffness, mass, "-k", 2, "--vectors", "x.csv", labels=list(itertools.product((4, 4, 5), (1, 2, 3))))
    with open(tmp_path / "x.csv", newline="") as file:
        assert [row["occurrence"] for row in csv.DictReader(file)] == list("111222111")
