"""ritz-mpi gives what ritz gives, once."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse as sp

BUILD = Path(os.environ.get("RITZ_BUILD", Path(__file__).parents[2] / "build"))
DEVICE = os.environ.get("RITZ_TEST_DEVICE", "cpu")
MPIEXEC = os.environ.get("RITZ_MPIEXEC", "")
pytestmark = pytest.mark.skipif(not MPIEXEC, reason="ctest names the launcher, and sets its environment")
needs_mumps = pytest.mark.skipif(os.environ.get("RITZ_HAS_MUMPS") == "0", reason="there is no parallel MUMPS")
needs_elpa = pytest.mark.skipif(os.environ.get("RITZ_HAS_ELPA") == "0", reason="there is no ELPA")
needs_hypre = pytest.mark.skipif(os.environ.get("RITZ_HAS_HYPRE") == "0", reason="there is no hypre")


@pytest.fixture(scope="session", autouse=True)
def usable_device():
    done = subprocess.run([BUILD / "ritz", "devices", "--device", DEVICE], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        pytest.exit(f"skipped: {done.stderr}", returncode=77)


@pytest.fixture
def run(tmp_path):
    """With 0 ranks it runs the plain command."""

    def start(ranks, *words, status=0, launch=None, **keywords):
        line = [BUILD / "ritz-mpi" if ranks else BUILD / "ritz", *map(str, words), "--device", DEVICE, "--threads", "1"]
        line = [MPIEXEC, *(launch(line) if launch else ["-n", str(ranks), *line])] if ranks else line
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False, **keywords)
        assert done.returncode == status, done.stderr
        done.report = json.loads(done.stdout) if "--json" in words and done.stdout else None
        done.complaints = [said for said in done.stderr.splitlines() if said.startswith("ritz")]
        return done

    return start


@needs_mumps
def test_eig_reads_solves_and_writes(run, tmp_path):
    run(0, "generate", "solid:10x4x4", "K.mtx", "--mass", "M.mtx.gz")
    words = ("eig", "K.mtx", "--mass", "M.mtx.gz", "-k", 8, "--json", "--vectors")
    expected, report = run(0, *words, "one.npy").report, run(3, *words, "x.npy", "--plot", "x.svg").report
    assert (report["ranks"], report["completeness"]) == (3, "inertia")
    assert "parallel MUMPS" in report["method"]
    assert report["traffic"]["messages"] == 2 * report["traffic"]["products"] > 0
    np.testing.assert_allclose(report["eigenvalues"], expected["eigenvalues"], rtol=1e-10)
    np.testing.assert_allclose(np.load(tmp_path / "x.npy"), np.load(tmp_path / "one.npy"), atol=1e-6)
    assert (tmp_path / "x.svg").stat().st_size > 0


@needs_mumps
def test_modes_matches_labels_and_holds_penalties(run, tmp_path):
    """K lacks the last node, and M lists its nodes from the other end of another range."""
    nodes = range(1, 41)
    springs = [f"{i},1,{i},1,{1e36 if i == 30 else 2.0}\n" + f"{i},1,{i - 1},1,-1.0\n" * (i > 1) for i in nodes]
    (tmp_path / "K.mtx").write_text("".join(springs))
    (tmp_path / "M.mtx").write_text("".join(f"{i},1,{i},1,{1 + i / 7}\n" for i in range(41, 2, -1)))
    words = ("modes", "K.mtx", "M.mtx", "-k", 4, "--method", "shift-invert", "--json", "--vectors")
    expected, report = run(0, *words, "one.csv").report, run(4, *words, "x.csv").report
    for key in ("order", "held", "rigid_body_modes", "notes"):
        assert report[key] == expected[key]
    np.testing.assert_allclose(report["effective_mass"]["x"], expected["effective_mass"]["x"], rtol=1e-7)
    shapes = [np.loadtxt(tmp_path / name, delimiter=",", skiprows=1) for name in ("x.csv", "one.csv")]
    np.testing.assert_allclose(*shapes, atol=1e-7)


@needs_mumps
@pytest.mark.parametrize("tolerance", [1e-6, 1e-7, 1e-8])
def test_ranks_plan_alike_where_one_holds_a_network_and_one_a_grid(run, tmp_path, tolerance):
    n, line = 4900, sp.eye(70, k=1)
    ends = np.repeat(np.arange(n), 2), np.random.default_rng(0).integers(0, n, 2 * n)
    edges = sp.block_diag([sp.coo_matrix((np.ones(2 * n), ends), (n, n)), sp.kronsum(line, line)]).tolil()
    edges[0, n] = 1
    edges = sp.csr_matrix(edges + edges.T)
    sp.save_npz(tmp_path / "L.npz", sp.csr_matrix(sp.diags(np.ravel(edges.sum(1)) + 1e-3) - edges))
    values = run(2, "eig", "L.npz", "-k", 200, "--tol", tolerance, "--json").report["eigenvalues"]
    np.testing.assert_allclose(values[0], 1e-3, rtol=1e-5)


def test_metis_shrinks_the_halo_of_a_shuffled_grid(run, tmp_path):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(30, 30))
    rng = np.random.default_rng(1)
    order, b = rng.permutation(900), rng.standard_normal((900, 2))
    a = sp.kronsum(line, line, format="csr")[order][:, order]
    scipy.io.mmwrite(tmp_path / "a.mtx", a)
    np.save(tmp_path / "b.npy", b)
    words = ("solve", "a.mtx", "--rhs", "b.npy", "--precond", "jacobi", "--out", "x.mtx", "--json", "--partition")
    volumes = []
    for partition in ("blocks", "metis"):
        volumes.append(run(2, *words, partition).report["traffic"]["message_bytes"])
        assert np.linalg.norm(a @ scipy.io.mmread(tmp_path / "x.mtx") - b) < 1e-8 * np.linalg.norm(b)
    assert volumes[1] < volumes[0] / 5


def test_a_pipe_is_read_by_the_first_rank(run):
    text = "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 2\n2 1 1\n2 2 2\n"
    assert run(4, "eig", "/dev/stdin", "--json", input=text).report["eigenvalues"] == pytest.approx([1, 3])


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (("eig", "poisson:4", "-k", "0"), 2),
        (("eig", "poisson:4", "--vectors", "no/x.npy"), 2),
        (("eig", "poisson:9", "--method", "lanczos", "--max-iterations", "2"), 3),
    ],
)
def test_a_failure_has_one_message_and_its_status(run, words, status):
    assert run(3, *words, status=status).complaints == run(0, *words, status=status).complaints


def test_a_file_that_one_rank_cannot_see(run, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    np.save(tmp_path / "b.npy", np.ones(27))
    run(0, "generate", "poisson:3", "a.mtx")

    def apart(line):
        return ["-n", "1", *line, ":", "-n", "1", "-wdir", tmp_path / "elsewhere", *line]

    for words in (("eig", "a.mtx"), ("solve", "poisson:3", "--rhs", "b.npy")):
        (complaint,) = run(2, *words, status=2, launch=apart).complaints
        assert "cannot open" in complaint
        assert "on rank 1" in complaint


def test_the_other_commands_run_once(run, tmp_path):
    assert run(2, "info", "poisson:3", "--json").report["rows"] == 27
    scipy.io.mmwrite(tmp_path / "minus.mtx", -sp.identity(27))
    scipy.io.mmwrite(tmp_path / "path.mtx", sp.eye(9, k=1))
    for words in "svd poisson:3", "pca path.mtx", "cluster path.mtx", "buckle poisson:3 minus.mtx":
        assert run(2, *words.split(), "-k", 2, "--json").report["converged"]


def test_the_plain_library_is_free_of_mpi():
    assert "libmpi." not in subprocess.run(["ldd", BUILD / "ritz"], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "words", [pytest.param("a.mtx --mass m.mtx --near 0.5", marks=needs_mumps), "poisson:17 --method lobpcg"]
)
def test_a_general_pencil_and_lobpcg(run, tmp_path, words):
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.diags([-1.001, 2, -0.999], [-1, 0, 1], (5000, 5000)))
    scipy.io.mmwrite(tmp_path / "m.mtx", sp.diags(np.linspace(1, 2, 5000)))
    alone, together = (run(ranks, "eig", *words.split(), "-k", 3, "--json").report for ranks in (0, 2))
    assert np.allclose(together["eigenvalues"], alone["eigenvalues"], rtol=1e-8, atol=0)


def hermitian(order, is_complex):
    g = np.random.default_rng(0).standard_normal((2, order, order))
    g = g[0] + 1j * g[1] if is_complex else g[0]
    return g + g.conj().T


def expect_pairs(a, b, values, x):
    np.testing.assert_allclose(values, scipy.linalg.eigvalsh(a, b)[: len(values)], atol=1e-10)
    np.testing.assert_allclose(a @ x, b @ x * values, atol=1e-7)
    np.testing.assert_allclose(x.conj().T @ b @ x, np.eye(len(values)), atol=1e-10)


@needs_elpa
@pytest.mark.parametrize(
    ("ranks", "is_complex", "order", "mass", "out"),
    [(4, True, "C", False, "x.npy"), (3, True, "F", True, "x.mtx"), (2, False, "F", True, "x.npy")],
)
def test_a_whole_dense_spectrum(run, tmp_path, ranks, is_complex, order, mass, out):
    a, b = hermitian(310, is_complex), np.eye(310) + mass * hermitian(310, False) / 100
    np.save(tmp_path / "a.npy", np.array(a, order=order))
    np.save(tmp_path / "b.npy", b)
    words = ("--mass", "b.npy") * mass
    report = run(ranks, "eig", "a.npy", *words, "--all", "--share", "rows", "--vectors", out, "--json").report
    assert (report["method"], report["completeness"]) == ("dense (ELPA)", "full")
    expect_pairs(a, b, report["eigenvalues"], (np.load if out == "x.npy" else scipy.io.mmread)(tmp_path / out))


def test_values_that_a_reduction_drowns_are_left_to_one_rank(run, tmp_path):
    scale = np.logspace(0, -7, 310)
    np.save(tmp_path / "a.npy", scale[:, None] * (np.eye(310) + hermitian(310, False) / 100) * scale)
    alone, report = (run(ranks, "eig", "a.npy", "--all", "--json").report for ranks in (0, 2))
    assert "Rank 0" in report["notes"][-1]
    np.testing.assert_allclose(report["eigenvalues"], alone["eigenvalues"], rtol=1e-8)


@pytest.mark.parametrize(("count", "method"), [(120, "by slices"), (4, "")])
def test_a_complex_lattice(run, tmp_path, count, method):
    hops = sp.kron(sp.eye(24, k=1), sp.identity(24)) + sp.kron(sp.diags(np.exp(0.3j * np.arange(24))), sp.eye(24, k=1))
    a = sp.csr_matrix(hops + hops.T.conj())
    sp.save_npz(tmp_path / "a.npz", a)
    words = ("--method", "shift-invert", "--vectors", "x.npy", "--json")
    report = run(3, "eig", "a.npz", "-k", count, *words).report
    assert method in report["method"]
    expect_pairs(a.toarray(), np.eye(576), report["eigenvalues"], np.load(tmp_path / "x.npy"))


def test_slices_of_many_free_parts(run, tmp_path):
    """Forty copies of each value, of zero too, in one triangle."""
    chain = sp.diags([-1.0, 1.0], [0, 1], shape=(19, 20))
    a = sp.block_diag([chain.T @ chain] * 40)
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.tril(a), symmetry="general")
    report = run(4, "eig", "a.mtx", "--mirror", "-k", 130, "--vectors", "x.npy", "--json").report
    expect_pairs(a.toarray(), np.eye(800), report["eigenvalues"], np.load(tmp_path / "x.npy"))


@needs_hypre
@pytest.mark.parametrize("model", ["poisson:30", "solid:16x10x10 --coordinates points.npy"])
def test_multigrid_keeps_its_iterations(run, tmp_path, model):
    np.save(tmp_path / "points.npy", np.array(list(np.ndindex(16, 10, 10)), float))
    one, four = (run(ranks, "solve", *model.split(), "--precond", "amg", "--json").report for ranks in (0, 4))
    assert four["iterations"] <= 1.5 * one["iterations"]


def test_a_complex_system_is_refused(run, tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.identity(50) * 1j)
    assert "complex" in run(2, "solve", "a.mtx", status=2).complaints[0]


def test_an_array_listed_by_columns_is_not_taken_for_its_transpose(run, tmp_path):
    noise = 1 + 6e-8 * np.random.default_rng(0).standard_normal((60, 60))
    a = ((hermitian(60, False) + 25 * np.eye(60)) * noise).astype(np.float32)
    np.save(tmp_path / "a.npy", np.asfortranarray(a))
    run(2, "solve", "a.npy", "--tol", 1e-12, "--out", "x.npy")
    np.testing.assert_allclose(a @ np.load(tmp_path / "x.npy"), 1, rtol=1e-10)


@pytest.mark.parametrize(
    ("corner", "words", "status"), [(0, "--method cg", 0), (1, "--method minres --shift 0.1", 0), (-1, "", 2)]
)
def test_multigrid_takes_what_one_process_does(run, tmp_path, corner, words, status):
    """Empty rows, an indefinite matrix, and a diagonal whose sign changes between the ranks."""
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(30, 30))
    a = sp.block_diag([sp.kronsum(line, line), corner * sp.kronsum(line, line)])
    scipy.io.mmwrite(tmp_path / "a.mtx", a)
    np.save(tmp_path / "b.npy", a @ np.ones(1800))
    if status == 0 or os.environ.get("RITZ_HAS_HYPRE") != "0":
        run(2, "solve", "a.mtx", "--rhs", "b.npy", "--precond", "amg", *words.split(), status=status)
