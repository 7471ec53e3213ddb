"""The pictures are well-formed and small, whatever the numbers."""

from xml.etree import ElementTree

import numpy as np
import pytest


@pytest.fixture
def spectrum(command, tmp_path):
    def run(a):
        np.save(tmp_path / "a.npy", a)
        command("eig", "a.npy", "--all", "--plot", "p.svg")
        picture = ElementTree.parse(tmp_path / "p.svg")
        panel = picture.find("{*}g")
        points = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in panel.findall(".//{*}circle")]
        return np.array(points), [text.text for text in panel.findall("{*}text")]

    return run


@pytest.mark.parametrize(
    ("values", "tick"),
    [
        ([0, 0, 0], "0"),
        ([5], "5.0"),
        ([-1e300, 0, 1e300], "-5e299"),
        ([1e-200, 2e-200, 3e-200], "2.0e-200"),
        ([1, 1 + 1e-9, 1 + 2e-9], "1.0000000010"),
        ([1e-6, 1e-3, 1], "1e-4"),
    ],
)
def test_an_axis_fits_any_range(spectrum, values, tick):
    points, texts = spectrum(np.diag(np.array(values, float)))
    assert len(points) == len(values)
    assert np.all((points > 0) & (points < [420, 300]))
    assert np.array_equal(np.sign(np.diff(points[:, 1])), -np.sign(np.diff(values)))
    assert tick in texts


def test_complex_values_are_drawn_in_the_plane(spectrum):
    points, texts = spectrum(np.array([[1.0, 2], [-2, 1]]))
    assert points[:, 0].tolist() == [210, 210]
    assert points[:, 1].sum() == pytest.approx(300)
    assert "imaginary part" in texts
