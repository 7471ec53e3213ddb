"""The commands `info` and `bench`."""

from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from library import DEVICE

FORMATS = ["csr", "csc", "coo", "ell", "hyb", "dia", "bsr", "sell", "merge"]


def test_statistics_agree_with_scipy(command, tmp_path):
    a = scipy.sparse.random(61, 90, 0.04, random_state=1, format="coo")
    scipy.io.mmwrite(tmp_path / "a.mtx", a)
    report = command("info", "a.mtx", "--json", "--device", DEVICE).report
    lengths, distances = np.bincount(a.row, minlength=61), a.col - a.row
    assert (report["rows"], report["columns"], report["entries"]) == (61, 90, a.nnz)
    assert report["symmetry"] == "not square"
    assert list(report["row_length"].values()) == pytest.approx(
        [lengths.min(), np.median(lengths), lengths.max(), lengths.mean(), lengths.std()]
    )
    assert report["empty_rows"] == (lengths == 0).sum()
    assert list(report["bandwidth"].values()) == pytest.approx(
        [-distances.min(), distances.max(), abs(distances).mean()]
    )
    assert report["diagonals"] == len(set(distances))
    assert report["formats"][0] == {"name": "csr", "bytes": 12 * a.nnz + 8 * 61, "refused": False}


@pytest.mark.parametrize(
    ("words", "chosen", "block_size"),
    [
        (["poisson:56"], "dia", 1),
        (["poisson:56", "--products", 2], "csr", 1),
        (["solid:9x9x9", "--width", 32], "bsr", 3),
        (["rmat:16"], "merge", 1),
    ],
)
def test_the_choice(command, words, chosen, block_size):
    report = command("info", *words, "--json", "--device", DEVICE).report
    assert (report["chosen"], report["block_size"], report["symmetry"]) == (chosen, block_size, "symmetric")


def test_a_spy_plot_of_any_matrix(command, tmp_path):
    (tmp_path / "<none>.mtx").write_text("%%MatrixMarket matrix coordinate real general\n3 2 0\n")
    for matrix in ["<none>.mtx", "random:5", "poisson:9"]:
        assert "the choice is" in command("info", matrix, "--plot", "a.svg", "--device", DEVICE).stdout
        assert matrix in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


def test_bench_times_each_format_that_does_not_explode(command, tmp_path):
    report = command("bench", "rmat:12", "--json", "--plot", "a.svg", "--device", DEVICE).report
    assert report["device"].startswith(DEVICE)
    assert report["bandwidth_gbs"] > 0
    assert report["refused"] == ["ell", "dia"]
    assert [entry["name"] for entry in report["formats"]] == [name for name in FORMATS if name not in ("ell", "dia")]
    for entry in report["formats"]:
        assert entry["gbs"] * entry["seconds"] * 1e9 == pytest.approx(entry["bytes"])
    assert "Roofline" in (tmp_path / "a.svg").read_text()


def test_a_forced_format_that_explodes_is_refused_with_its_size(command):
    assert " GB" in command("bench", "rmat:12", "--format", "dia", "--device", DEVICE, status=2).stderr
