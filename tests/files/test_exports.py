"""The matrix formats of other programs."""

import gzip
import io

import exports
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from exports import saved
from problems import dense

import ritz

RNG = np.random.default_rng(0)
WIDE = RNG.integers(-99, 99, (12, 14)) * (RNG.random((12, 14)) < 0.5) / 2
SQUARE = WIDE[:, :12] + 50 * np.eye(12)
SYMMETRIC = np.tril(SQUARE) + np.tril(SQUARE, -1).T
SKEW = np.tril(SQUARE, -1) - np.tril(SQUARE, -1).T
LABELS = [(node, direction) for node in (2, 7, 30, 1000) for direction in (1, 2, 6)]
SHUFFLE = RNG.permutation(12)

BOEING = exports.harwell_boeing(WIDE)
PUNCH = exports.dmig("KAAX", SYMMETRIC, LABELS) + "GRID    1\n" + exports.dmig("VAX", WIDE, LABELS, 9)
OP4 = exports.op4_text("KAA", SQUARE, "dense") + exports.op4_text("B", WIDE, "packed")
NPZ = saved(sp.save_npz, sp.csr_matrix(WIDE))
MAT = saved(scipy.io.savemat, {"K": sp.csc_matrix(WIDE), "s": {"D": SQUARE, "Z": 1j * SKEW}}, do_compression=True)

FILES = [
    ("a", BOEING, WIDE),
    ("a", exports.harwell_boeing(SYMMETRIC, "RSA", has_rhs=True).replace("\n", "\r\n"), SYMMETRIC),
    ("a", exports.harwell_boeing(SKEW, "RZA"), SKEW),
    ("a", exports.harwell_boeing(SYMMETRIC, "PSA"), SYMMETRIC != 0),
    ("a.sti", exports.triplets(np.triu(SYMMETRIC)), SYMMETRIC),
    ("a.mtx", exports.triplets(np.triu(SYMMETRIC)), np.triu(SYMMETRIC)),
    ("a.txt", exports.triplets(SQUARE, 0, ", "), SQUARE),
    ("a.mtx", exports.abaqus(np.tril(SYMMETRIC[SHUFFLE][:, SHUFFLE]), [LABELS[i] for i in SHUFFLE]), SYMMETRIC),
    ("a.mtx", "** made by hand\n" + exports.abaqus(SQUARE, LABELS), SQUARE),
    ("a:KAAX", PUNCH, SYMMETRIC),
    ("a:vax", PUNCH, WIDE),
    ("a", exports.dmig("K", SYMMETRIC, LABELS, fields="small"), SYMMETRIC),
    ("a", exports.dmig("K", SQUARE, LABELS, 1, fields="free"), SQUARE),
    ("a:KAA", OP4, SQUARE),
    ("a:B", OP4, WIDE),
    ("a", exports.op4_text("A", WIDE, "big"), WIDE),
    *[
        ("a:B", exports.op4_binary("A", SQUARE, layout, *kind) + exports.op4_binary("B", WIDE, layout, *kind), WIDE)
        for layout in ("dense", "packed", "big")
        for kind in (("<", 4, 8), (">", 4, 4), (">", 8, 8))
    ],
    ("a", exports.petsc(WIDE) + exports.petsc(WIDE[0]), WIDE),
    ("a:2", exports.petsc(WIDE, ">i8") + exports.petsc(WIDE[0], ">i8"), WIDE[:1].T),
    *[("a", saved(sp.save_npz, sp.coo_matrix(WIDE).asformat(f)), WIDE) for f in ("csr", "csc", "coo", "dia")],
    ("a", saved(sp.save_npz, sp.bsr_matrix(WIDE, blocksize=(3, 2)), compressed=False), WIDE),
    ("a", saved(np.savez, WIDE), WIDE),
    ("a:M", saved(np.savez_compressed, K=WIDE, M=SQUARE.T), SQUARE.T),
    ("a:K", MAT, WIDE),
    ("a:s.D", MAT, SQUARE),
    ("a", saved(scipy.io.savemat, {"Problem": {"b": WIDE, "A": sp.csc_matrix(SKEW), "id": 7}}), SKEW),
    ("a", saved(scipy.io.savemat, {"n": 12, "A": (2 * WIDE).astype(np.int16)}), 2 * WIDE),
    ("a.mat", saved(scipy.io.savemat, {"A": WIDE}, format="4"), WIDE),
    *[("a.mat", saved(scipy.io.savemat, {"A": f(WIDE)}, format="4"), WIDE) for f in (sp.csr_matrix, sp.csc_matrix)],
    ("a.mat", saved(scipy.io.savemat, {"A": sp.csr_matrix((4, 3))}, format="4"), np.zeros((4, 3))),
    *[("a.npy", saved(np.save, WIDE.astype(kind)), WIDE) for kind in (np.float16, np.longdouble)],
    ("a", exports.petsc(WIDE, scalar=">f4"), WIDE),
    ("a:2", exports.op4_text("A", SQUARE, "dense") + exports.op4_text("A", WIDE, "dense"), WIDE),
    ("a.op4", exports.op4_text("", WIDE, "dense"), WIDE),
    ("a:KAAX", "BEGIN BULK\n" + PUNCH + "ENDDATA\nDMIG,KAAX,2,1,,2,1,9.0\n", SYMMETRIC),
    ("a", exports.fortran_formatted(WIDE, "(5F9.2)", 5, lambda v: f"{100 * v:9.0f}"), WIDE),
    ("a", exports.fortran_formatted(WIDE, "(2P,4F12.1)", 4, lambda v: f"{100 * v:12.1f}"), WIDE),
    ("a", exports.fortran_formatted(WIDE, "(3(2X,1P,E13.5))", 3, lambda v: f"  {v:13.5E}"), WIDE),
    ("a", exports.fortran_formatted(WIDE, "(1P2G16.8)", 2, lambda v: f"{v:16.8E}"), WIDE),
    ("a", exports.fortran_formatted(np.diag([1, 2, 3, 4]), "(3E16.8)", 3, lambda v: f"{v} "), np.diag([1, 2, 3, 4])),
    ("a.txt", saved(np.savetxt, WIDE), WIDE),
    ("a.csv", saved(np.savetxt, SYMMETRIC, delimiter=",", fmt="%g"), SYMMETRIC),
    ("a.txt", "0 0 0\n0 0 1\n0 1 0\n0 1 1\n.5 0 0\n", [[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1], [0.5, 0, 0]]),
    ("a.csv", "1,2,3\n2,1,2\n3,2,1\n", [[1, 2, 3], [2, 1, 2], [3, 2, 1]]),
    ("a.csv", ",p,q\np,1,2\nq,3,4\n", [[1, 2], [3, 4]]),
    ("a.txt", "# edges\n5 9\n9 7\n9 5\n", [[0, 0, 1], [0, 0, 1], [1, 1, 0]]),
]


@pytest.fixture
def read(tmp_path):
    def run(name, content, compress=False, **keywords):
        file, colon, member = name.partition(":")
        content = content.encode() if isinstance(content, str) else content
        path = tmp_path / (file + ".gz" * compress)
        path.write_bytes(gzip.compress(content) if compress else content)
        try:
            return ritz.read(f"{path}{colon}{member}", **keywords)
        except ritz.InputError as error:
            if "lacks matio" in str(error):
                pytest.skip("built without matio")
            raise

    return run


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("case", range(len(FILES)))
def test_an_export_reads_back_exactly(read, case, compress):
    name, content, wanted = FILES[case]
    assert np.array_equal(dense(read(name, content, compress)), wanted)


def test_scipys_harwell_boeing_strays_from_its_own_widths(read):
    text = io.StringIO()
    scipy.io.hb_write(text, sp.csc_matrix(SQUARE))
    assert np.array_equal(dense(read("a", text.getvalue())), SQUARE)


def test_labels_ascend_and_are_shared_by_the_matrices_of_a_punch_file(read):
    assert read(*FILES[7][:2]).labels.tolist() == [list(label) for label in LABELS]
    mass = read("a:M", PUNCH + exports.dmig("M", np.array([[4.0]]), [(30, 2)]))
    assert mass.labels.tolist() == [list(label) for label in LABELS]
    assert np.array_equal(dense(mass), np.diag(4.0 * (np.arange(12) == 7)))


def test_a_deck_includes_files_beside_it(read, tmp_path):
    cards = exports.dmig("K", SYMMETRIC, LABELS, fields="small")
    middle = cards.index("\nDMIG", len(cards) // 2) + 1
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/rest.pch").write_text(cards[middle:])
    assert np.array_equal(dense(read("a.bdf", cards[:middle] + "include 'parts/rest.pch'\n")), SYMMETRIC)
    with pytest.raises(ritz.InputError, match=r"gone\.pch"):
        read("a.bdf", cards + "INCLUDE 'gone.pch'\n")
    with pytest.raises(ritz.InputError, match=r"gone\.pch"):
        read("a.bdf", "BEGIN BULK\n" + cards + "INCLUDE 'gone.pch'\nBEGIN BULK SUPER=2\n")
    with pytest.raises(ritz.InputError, match="circle"):
        read("a.bdf", "BEGIN BULK\nINCLUDE 'a.bdf'\n")


def test_files_wider_than_the_window(read):
    a = np.random.default_rng(1).normal(size=(620, 620))
    for content in exports.petsc(a), exports.op4_binary("A", a, "dense"), saved(sp.save_npz, sp.csr_matrix(a), False):
        assert np.array_equal(dense(read("a", content)), a)
    assert np.array_equal(read("a.csv", saved(np.savetxt, a.reshape(2, -1), delimiter=","), True), a.reshape(2, -1))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_a_large_npz_is_read_in_parts_and_still_checked(read, layout):
    a = np.random.default_rng(2).normal(size=(1500, 1501))
    content = bytearray(saved(sp.save_npz, sp.csr_matrix(a).asformat(layout), False))
    assert np.array_equal(dense(read("a", bytes(content))), a)
    content[content.index(a[1400, 1400].tobytes())] ^= 1
    with pytest.raises(ritz.InputError, match="corrupt"):
        read("a", bytes(content))


@pytest.mark.parametrize("kind", ["<i4", ">i4", "<i8", "<u2"])
def test_npz_rows_may_be_untidy_but_not_out_of_range(read, kind):
    def archive(indices):
        arrays = {"indptr": [0, 3, 4], "indices": np.array(indices, kind), "data": [1.0, 2, 4, 8]}
        return saved(lambda file: np.savez(file, format="csr", shape=[2, 3], **arrays))

    assert dense(read("a", archive([2, 0, 2, 1]))).tolist() == [[2, 0, 5], [0, 8, 0]]
    with pytest.raises(ritz.InputError, match=r"row 2, column 4 .* out of range"):
        read("a", archive([2, 0, 2, 3]))


def test_a_path_with_a_colon_wins_over_a_name(tmp_path):
    (tmp_path / "a").write_text(OP4)
    (tmp_path / "a:B").write_text(exports.harwell_boeing(SKEW))
    assert np.array_equal(dense(ritz.read(tmp_path / "a:B")), SKEW)


def test_a_format_can_be_named(read):
    assert read("a.csv", "i,j,v\n1,1,5\n2,2,6\n", format="triplets").diagonal().tolist() == [5, 6]
    with pytest.raises(ritz.InputError, match=r"no input format 'xls'.*calculix"):
        read("a", "1", format="xls")


def spoiled(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


FAULTS = [
    ("a", BOEING.replace("RUA", "CUA"), "truncated"),
    ("a", BOEING.replace("RUA", "RUE"), "element matrices"),
    ("a", BOEING.replace("(4I5)", "(4A5)"), "line 4: .* not a Fortran format"),
    ("a", BOEING.replace("\n    1", "\n    0"), "line 5: the column pointers"),
    ("a", BOEING.replace("            12", "            11"), "row 12, .* out of range"),
    ("a", exports.harwell_boeing(SYMMETRIC).replace("RUA", "RSA"), "one triangle"),
    ("a:K", BOEING, "leave out ':K'"),
    ("a.sti", "1 1 2\n1 2 x\n", "line 2: 'x'"),
    ("a.sti", "1 1 2\n1 2 1,5\n", "line 2: '1,5'"),
    ("a.sti", "1 1 2\n0 2 1\n", "line 2: the index 0"),
    ("a.sti", "1 1 2\n1 2", "line 2: the line is truncated"),
    ("a.txt", "2 1 1\n1 2 1\n1 1 3\n", "`format` triplets or"),
    ("a", PUNCH, "2 matrices; choose one as FILE:NAME, from KAAX, VAX"),
    ("a:MAAX", PUNCH, "no matrix named 'MAAX'; it holds KAAX, VAX"),
    ("a:KAAX", PUNCH.replace("6       2", "6       5", 1), "only 1 to 4"),
    ("a:KAAX", PUNCH.replace("D+01", "X+01", 1), "line 4: .* not a finite number"),
    ("a:KAA", OP4 + OP4, "2 matrices named"),
    ("a:2", exports.petsc(WIDE), "end with number 1"),
    ("a", spoiled(saved(np.savez, WIDE), 400), "corrupt"),
    ("a", saved(np.savez, format="csr", shape=[1, 1], data=[1.0], indices=[0], indptr=[0, 2]), "do not fit"),
    ("a", MAT, "K, s.D, s.Z"),
    ("a:K", spoiled(MAT, 300), "corrupt"),
    ("a.csv", "1,2\n3,\n", "line 2: column 2 has no value"),
    ("a.csv", "1,a,2\n3,b,4\n", "line 1: 'a' in column 2"),
    ("a", bytes(range(100)), "format is unknown"),
]


@pytest.mark.parametrize("case", range(len(FAULTS)))
def test_a_bad_export_is_refused_with_its_cause(read, case):
    name, content, cause = FAULTS[case]
    with pytest.raises(ritz.InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a", BOEING),
        ("a", exports.op4_text("A", WIDE, "packed")),
        ("a", exports.op4_binary("A", WIDE, "big")),
        ("a", exports.petsc(WIDE)),
        ("a", NPZ),
        ("a:s.D", MAT),
    ],
    ids=["hb", "op4 text", "op4 binary", "petsc", "npz", "mat"],
)
def test_no_truncated_file_gives_a_wrong_matrix(read, name, content):
    whole = dense(read(name, content))
    for length in [*range(330, len(content), 37), *range(len(content) - 30, len(content))]:
        try:
            part = read(name, content[:length])
        except ritz.InputError:
            continue
        assert np.array_equal(dense(part), whole), length


@pytest.mark.parametrize(
    ("ending", "load"),
    [
        ("npz", sp.load_npz),
        ("csv", lambda path: np.loadtxt(path, delimiter=",")),
        ("TSV.gz", lambda path: np.loadtxt(path, delimiter="\t")),
    ],
)
@pytest.mark.parametrize("layout", [np.asarray, sp.coo_matrix, lambda a: sp.coo_matrix(0 * a)])
def test_convert_writes_what_numpy_and_scipy_read(command, tmp_path, ending, load, layout):
    a = layout(WIDE / 3)
    scipy.io.mmwrite(tmp_path / "in.mtx", a, precision=17)
    command("convert", "in.mtx", f"out.{ending}")
    assert np.array_equal(dense(load(tmp_path / f"out.{ending}")), dense(a))
    assert np.array_equal(dense(ritz.read(tmp_path / f"out.{ending}")), dense(a))


def test_convert_does_not_overwrite_the_file_of_a_named_matrix(command, tmp_path):
    np.savez(tmp_path / "a.npz", K=WIDE, M=WIDE)
    assert "twice" in command("convert", "a.npz:K", "a.npz", status=2).stderr
