"""Complex matrices in each format that can hold them."""

import exports
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from exports import saved
from problems import dense

import ritz

RNG = np.random.default_rng(0)
WIDE = (RNG.integers(-99, 99, (6, 8)) + 1j * RNG.integers(-99, 99, (6, 8))) * (RNG.random((6, 8)) < 0.6) / 2
LOWER = np.tril(WIDE[:, :6], -1)
KINDS = {
    "hermitian": LOWER + LOWER.T.conj() + np.eye(6),
    "symmetric": LOWER + LOWER.T + 1j * np.eye(6),
    "skew-symmetric": LOWER - LOWER.T,
}
PAIR = np.array([[1, 2 - 3j], [2 + 3j, 4]])
BOEING = """title
             3             1             1             1
CHA                        2             2             3             0
(3I5)           (3I5)           (6F5.1)
    1    3    4
    1    2    2
  1.0  0.0  2.0  3.0  4.0  0.0
"""
DMIG = "DMIG,K,0,1,4,0,{}\nDMIG,K,1,1,,1,1,1.0,0.0\n,2,1,{}\nDMIG,K,2,1,,2,1,4.0\n"
OP4 = """       1       2       2       4A       1P,3E23.16
       1       1       4
 1.0000000000000000E+00 2.0000000000000000E+00 3.0000000000000000E+00
-4.0000000000000000E+00
       2       1       1
 1.0000000000000000E+00
"""

FILES = [
    *[
        (saved(scipy.io.mmwrite, form(a), symmetry=kind), a)
        for kind, a in KINDS.items()
        for form in [sp.coo_matrix] + [np.array] * (kind != "skew-symmetric")
    ],
    *[(saved(scipy.io.mmwrite, form(WIDE)), WIDE) for form in (np.array, sp.coo_matrix)],
    *[(saved(np.save, np.array(WIDE, dtype, order=order)), WIDE) for dtype in ("<c8", ">c16") for order in "CF"],
    *[(saved(sp.save_npz, sp.coo_matrix(WIDE).asformat(f)), WIDE) for f in ("csr", "csc", "coo", "dia", "bsr")],
    *[(saved(scipy.io.savemat, {"A": form(WIDE)}, format=v), WIDE) for form in (np.array, sp.csc_matrix) for v in "45"],
    (exports.petsc(WIDE, scalar=">c16"), WIDE),
    (BOEING.encode(), PAIR),
    (DMIG.format(0, "2.0,3.0").encode(), np.tril(PAIR)),
    (DMIG.format(1, "2.0,90.0").encode(), np.array([[1, 0], [2j, 4]])),
    (OP4.encode(), np.array([[1 + 2j], [3 - 4j]])),
]


@pytest.mark.parametrize(("content", "expected"), FILES, ids=range(len(FILES)))
def test_a_complex_file_is_read(tmp_path, content, expected):
    path = tmp_path / ("a.mat" if b"A\0" in content[:24] else "a")  # version 4 has no header
    path.write_bytes(content)
    assert np.array_equal(dense(ritz.read(path)), expected)


@pytest.mark.parametrize("ending", ["mtx", "npy", "npz", "csv", "mtx.gz"])
@pytest.mark.parametrize("a", [WIDE / 3, KINDS["hermitian"], sp.coo_matrix(KINDS["symmetric"])], ids=range(3))
def test_what_is_written_reads_back_here_and_in_scipy(command, tmp_path, a, ending):
    scipy.io.mmwrite(tmp_path / "a.mtx", a, precision=17)
    command("convert", "a.mtx", path := tmp_path / f"b.{ending}")
    readers = {"npy": np.load, "npz": sp.load_npz, "csv": lambda path: np.loadtxt(path, complex, delimiter=",")}
    for read in (ritz.read, readers.get(ending, scipy.io.mmread)):
        assert np.array_equal(dense(read(str(path))), dense(a))


def test_without_imaginary_parts_it_is_real(tmp_path):
    np.save(tmp_path / "a.npy", WIDE.real + 0j)
    assert ritz.read(tmp_path / "a.npy").dtype == float


@pytest.mark.parametrize("words", ["pca a.npy -k 1", "cluster a.npy -k 2", "modes a.npy a.npy", "bench a.npy"])
def test_what_needs_real_numbers_says_so(command, tmp_path, words):
    np.save(tmp_path / "a.npy", KINDS["hermitian"])
    assert "complex" in command(*words.split(), status=2).stderr


@pytest.mark.parametrize("unit", "ijIJ")
def test_a_first_row_of_complex_numbers_is_no_title(tmp_path, unit):
    (tmp_path / "a.csv").write_text(f"1+0{unit},2-3{unit}\n2+3{unit},4\n")
    assert np.array_equal(dense(ritz.read(tmp_path / "a.csv")), PAIR)
