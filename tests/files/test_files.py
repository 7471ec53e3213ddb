"""Matrix Market and .npy, against SciPy and NumPy."""

import gzip
import resource
import signal

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from problems import dense

BANNER = "%%MatrixMarket matrix coordinate real general\n"
CLEAN = BANNER + "2 3 3\n1 1 1.5e+04\n2 1 -2.5e-120\n2 3 7\n"
MATRIX = [[1.5e4, 0, 0], [-2.5e-120, 0, 7]]


@pytest.fixture
def read(command, tmp_path):
    def run(content=None, name="in.mtx"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        command("convert", name, "out.npy")
        return np.load(tmp_path / "out.npy")

    return run


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.strip(),
        CLEAN.upper(),
        "\ufeff" + CLEAN,
        "\n  " + CLEAN[1:],
        CLEAN.replace("\n", "\r\n") + "\x1a",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n\n% note\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace("1.5e+04", "+0.15D+05").replace("e-120", "-120"),
        CLEAN.replace("2 3 7", "2.0e+00 3. 7 % note"),
        CLEAN.replace("2 3 3", "2 3 4").replace("2 3 7", "2 3 3\n2 3 4"),
        gzip.compress(CLEAN.encode()),
        CLEAN.encode("utf-16"),
    ],
)
def test_a_file_as_people_save_it(read, content):
    assert read(content).tolist() == MATRIX


@pytest.mark.parametrize("layout", [np.asarray, sp.coo_matrix])
@pytest.mark.parametrize(("symmetry", "sign"), [("general", 0), ("symmetric", 1), ("skew-symmetric", -1)])
@pytest.mark.parametrize("kind", [float, int])
def test_every_real_kind(read, tmp_path, layout, symmetry, sign, kind):
    a = (8 * np.random.default_rng(0).normal(size=(7, 7))).round(3).astype(kind)
    a = a + sign * a.T if sign else a[:5]
    scipy.io.mmwrite(tmp_path / "in.mtx", layout(a), symmetry=symmetry, precision=17)
    assert np.array_equal(read(), a)


def test_a_pattern_is_ones(read):
    assert read("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n2 1\n2 2").tolist() == [[0, 1], [1, 1]]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_large_shuffled_file_reads_back_exactly(command, tmp_path, threads):
    rng = np.random.default_rng(1)
    rows, columns = rng.integers(0, 3000, (2, 250000))
    values = rng.normal(size=250000) * 10.0 ** rng.integers(-300, 300, 250000)
    lines = [f"{i + 1} {j + 1} {v!r}\n" for i, j, v in zip(rows, columns, values.tolist(), strict=True)]
    (tmp_path / "in.mtx").write_text(BANNER + "3000 3000 250000\n" + "".join(lines))
    command("convert", "in.mtx", "out.mtx.gz", "--threads", threads)
    wanted = np.zeros((3000, 3000))
    np.add.at(wanted, (rows, columns), values)
    assert np.array_equal(dense(scipy.io.mmread(tmp_path / "out.mtx.gz")), wanted)
    lines[222222] = "1 1 oops\n"
    (tmp_path / "in.mtx").write_text(BANNER + "3000 3000 250000\n" + "".join(lines))
    assert "line 222225: 'oops'" in command("convert", "in.mtx", "out.mtx", "--threads", threads, status=2).stderr


@pytest.mark.parametrize("kind", ["<f8", ">f8", "<f4", ">i2", "<i8", "u1", "?"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_types(read, tmp_path, kind, order):
    a = np.asarray(np.arange(-5, 7).reshape(3, 4).astype(kind), order=order)
    np.save(tmp_path / "in.npy", a)
    assert np.array_equal(read(name="in.npy"), a.astype(float))


def npy(shape, kind="<f8", data=b""):
    header = repr({"descr": kind, "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + data


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        ("", 2, "empty"),
        (CLEAN.replace(BANNER, ""), 2, "banner"),
        ("1 1\n", 2, "banner"),
        (CLEAN.encode("utf-16")[:-1], 2, "UTF-16"),
        (BANNER, 2, "before its size line"),
        (CLEAN.replace("real", "complex"), 2, "line 3: the line ends before its imaginary part"),
        (CLEAN.replace("general", "lower"), 2, "'lower'"),
        (CLEAN.replace("general", "symmetric"), 2, "line 2: a matrix with symmetry must be square"),
        (CLEAN.replace("2 3 3", "2 3"), 2, "line 2: the size line"),
        (CLEAN.replace("2 3 3", "2 3 4"), 2, "ends after 3 of the 4"),
        (CLEAN.replace("2 3 3", "2 3 2"), 2, "line 5: there are more entries"),
        (CLEAN.replace("2 3 3", "2 3 99999999999"), 2, "more than the file can hold"),
        (CLEAN.replace("2 3 3", "3000000000 3 3"), 2, "limit"),
        (CLEAN[:-3], 2, "line 5: the line ends before its value: the file is truncated"),
        (CLEAN.replace("2 3 7", "2 4 7"), 2, "line 5: the column index 4 is out of range"),
        (CLEAN.replace("1 1 ", "0 1 "), 2, "line 3: the row index 0"),
        (CLEAN.replace("1 1 ", "1.5 1 "), 2, "line 3: '1.5' is not an index"),
        (CLEAN.replace(" 7", " NaN"), 2, "line 5: the value NaN is not finite"),
        (CLEAN.replace(" 7", " 1e999"), 2, "not finite"),
        (CLEAN.replace(" 7", " 7,5"), 2, "decimal point"),
        (CLEAN.replace(" 7", " 7-2"), 2, "not a number"),
        (CLEAN.replace(" 7", " 7 1"), 2, "line 5: '1' follows"),
        (BANNER.replace("general", "symmetric") + "2 2 2\n1 2 5\n2 1 5\n", 2, "both (1, 2) and (2, 1)"),
        (BANNER.replace("general", "skew-symmetric") + "2 2 1\n1 1 5\n", 2, "diagonal"),
        (gzip.compress(CLEAN.encode())[:-6], 2, "truncated"),
        (npy((2, 2), data=bytes(24)), 2, "truncated"),
        (npy((10**6, 10**6)), 2, "truncated"),
        (npy((1, 1), "<c16", bytes(8)), 2, "truncated"),
        (npy((1, 1), "|O"), 2, "type"),
        (npy((1, 1, 1), data=bytes(8)), 2, "dimensions"),
        (npy((1, 2), data=np.array([1, np.inf]).tobytes()), 2, "row 1, column 2"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(command, tmp_path, content, status, cause):
    (tmp_path / "in.mtx").write_bytes(content.encode() if isinstance(content, str) else content)
    said = command("convert", "in.mtx", "out.npy", status=status).stderr
    assert said.startswith("ritz: in.mtx: ")
    assert cause in said


def test_a_header_that_promises_more_than_the_memory(command):
    done = command("convert", "/dev/stdin", "out.npy", input=BANNER + "9 9 999999999999999\n", status=1)
    assert "GB of memory" in done.stderr


def test_a_failed_write_leaves_the_old_file(command, tmp_path):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "a.mtx").write_text("old")
    assert "cannot write" in command("generate", "poisson:9", "a.mtx", status=1, preexec_fn=fill_the_disk).stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.mtx", "old")]


def test_replacing_a_file_keeps_its_link_and_its_permissions(command, tmp_path):
    (tmp_path / "real.mtx").touch(mode=0o600)
    (tmp_path / "link.mtx").symlink_to("real.mtx")
    command("generate", "poisson:2", "link.mtx")
    assert (tmp_path / "link.mtx").is_symlink()
    assert (tmp_path / "real.mtx").stat().st_mode & 0o777 == 0o600
    assert scipy.io.mmread(tmp_path / "real.mtx").shape == (8, 8)
