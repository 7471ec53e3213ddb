"""Matrices that stay in the caller's arrays. The library's outline of one has no values, on the CPU too."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose

import ritz
from ritz import _analysis, _factor, _general, _library, _linear, _matrices, _structure, _symmetric


@pytest.fixture
def borrowing(monkeypatch):
    """The package copies every matrix until this is called, and borrows every one after it."""
    take = _matrices.matrix

    def use(wanted):
        for module in (_analysis, _factor, _general, _linear, _structure, _symmetric):
            monkeypatch.setattr(
                module, "matrix", lambda call, a, copied=None, **rest: take(call, a, copied=wanted, **rest)
            )

    def start():
        use(False)
        monkeypatch.setattr(_library.c, "ritz_matrix_from_csr", _library.c.ritz_matrix_borrow_csr)
        monkeypatch.setattr(_library.c, "ritz_matrix_from_dense", _library.c.ritz_matrix_borrow_dense)

    use(True)
    return start


K, M = (sp.csr_matrix(ritz.read("solid:6x4x3", mass=mass)) for mass in (False, True))
N = K.shape[0]
NOISE = sp.csr_matrix((np.random.default_rng(0).normal(size=K.nnz), K.indices, K.indptr)).multiply(K)
MASSLESS = sp.diags(np.arange(N) % 3 != 0, dtype=float)
SADDLE = sp.bmat([[K, sp.eye(N, 5)], [sp.eye(5, N), None]], format="csr")
PENCILS = {
    "lowest": (K, {"M": M, "sigma": 0}),
    "interior": (K, {"M": M, "sigma": 3.0}),
    "largest": (K, {"M": M}),
    "lumped": (K, {"M": sp.diags(M.diagonal(), format="csr"), "which": "SA"}),
    "rounded": (K + 1e-14 * NOISE, {"M": M, "sigma": 0}),
    "singular mass": (K, {"M": (MASSLESS @ M @ MASSLESS).sorted_indices(), "sigma": 0}),
    "no diagonal": (SADDLE, {"sigma": 0}),
    "huge": (1e200 * K, {"which": "SM"}),
}
forms = pytest.mark.parametrize("form", [sp.csr_matrix, sp.csr_matrix.toarray], ids=["sparse", "dense"])


@forms
@pytest.mark.parametrize("name", PENCILS)
def test_eigsh_gives_what_a_copy_gives(borrowing, name, form):
    a, asked = PENCILS[name]
    asked = {key: form(value) if key == "M" else value for key, value in asked.items()}
    wanted = ritz.eigsh(form(a), 5, tol=1e-9, device=DEVICE, **asked)[0]
    borrowing()
    assert_allclose(ritz.eigsh(form(a), 5, tol=1e-9, device=DEVICE, **asked)[0], wanted, rtol=1e-10)


@pytest.mark.parametrize("method", ["LANCZOS", "SHIFT_INVERT", "DENSE", "CHEBYSHEV", "JACOBI"])
@pytest.mark.parametrize("factor", ["MULTIFRONTAL", "MUMPS", "DENSE"])
def test_every_method_and_factor(borrowing, monkeypatch, method, factor):
    c, wanted = _library.c, ritz.eigh(K.toarray(), M.toarray(), eigvals_only=True, device=DEVICE)[:5]
    options = c.ritz_eig_defaults()
    options.method, options.factor = getattr(c, f"RITZ_METHOD_{method}"), getattr(c, f"RITZ_FACTOR_{factor}")
    options.certify = True
    monkeypatch.setattr(c, "ritz_eig_defaults", lambda: options)
    borrowing()
    assert_allclose(ritz.eigsh(K, 5, M, which="SA", tol=1e-8, device=DEVICE)[0], wanted, rtol=1e-8)


@pytest.mark.parametrize("asked", [{}, {"subset_by_index": [0, 4]}, {"eigvals_only": True}])
@pytest.mark.parametrize("mass", [None, M.toarray()], ids=["standard", "general"])
def test_eigh(borrowing, mass, asked):
    wanted = ritz.eigh(K.toarray(), mass, device=DEVICE, **{**asked, "eigvals_only": True})
    borrowing()
    found = ritz.eigh(K.toarray(), mass, device=DEVICE, **asked)
    assert_allclose(found if "eigvals_only" in asked else found[0], wanted, rtol=1e-9)


@forms
@pytest.mark.parametrize("precond", ["jacobi", "block_jacobi", "ilu0", "amg", "none"])
@pytest.mark.parametrize(("solve", "noise"), [(ritz.cg, 0), (ritz.cg, 1e-14), (ritz.cg, 1e-7), (ritz.gmres, 1e-4)])
def test_preconditioners_take_as_many_steps(borrowing, solve, noise, precond, form):
    a, steps = form(K + noise * NOISE), [[], []]
    for seen in steps:
        x, info = solve(a, np.ones(N), M=precond, callback=seen.append, device=DEVICE)
        assert info == 0
        assert np.linalg.norm(a @ x - 1) <= 1e-5 * N**0.5
        if seen is steps[0]:
            borrowing()
    assert abs(len(steps[0]) - len(steps[1])) <= 1 + len(steps[0]) // 20


@pytest.mark.parametrize("asked", [{}, {"sigma": 1.3}, {"M": 2 * sp.identity(300, format="csr"), "which": "LR"}])
def test_eigs(borrowing, asked):
    wind = 0.01 if "M" in asked else 0.5
    a = sp.diags([1 + wind, 1, 1 - wind], [-1, 0, 1], (300, 300), format="csr")
    wanted = ritz.eigs(a, 3, device=DEVICE, **asked)[0]
    borrowing()
    assert_allclose(ritz.eigs(a, 3, device=DEVICE, **asked)[0], wanted, rtol=1e-9)


def test_penalty_rows_do_not_pass_wrong_small_values(borrowing):
    a = sp.diags([-1.2, 2 + 1e30 * (np.arange(600) < 25), -0.8], [-1, 0, 1], (600, 600), format="csr")
    borrowing()
    values = ritz.eigs(a, 4, which="SR", device=DEVICE)[0]
    assert_allclose(np.sort(values), 2 - 2 * np.sqrt(0.96) * np.cos(np.arange(1, 5) * np.pi / 576))


def test_eigs_of_most_of_a_spectrum(borrowing):
    a = sp.diags([1, np.arange(400.0), -0.1], [-1, 0, 1], (400, 400), format="csr")
    borrowing()
    values = ritz.eigs(a, 100, device=DEVICE)[0]
    assert_allclose(np.sort(values.real), np.sort(np.linalg.eigvals(a.toarray()).real)[300:])


@pytest.mark.parametrize(
    ("array", "value", "cause"),
    [("data", np.inf, "NaN"), ("indices", N, "out of range"), ("indices", 0, "not ascend"), ("indptr", -1, "offsets")],
)
def test_bad_arrays_are_refused(borrowing, array, value, cause):
    a = K.copy()
    getattr(a, array)[1] = value
    borrowing()
    with pytest.raises(ritz.InputError, match=f"row 1 .*{cause}"):
        ritz.eigsh(a, device=DEVICE)


def test_a_matrix_that_is_not_symmetric_is_named_so(borrowing):
    borrowing()
    with pytest.raises(ritz.InputError, match="not symmetric: entry"):
        ritz.eigsh(K + 1e-2 * NOISE, M=M, device=DEVICE)


def test_part_of_a_dense_spectrum_gets_a_proof(borrowing, monkeypatch):
    g = np.random.default_rng(1).normal(size=(700, 700))
    c, proofs = _library.c, []
    solve = c.ritz_eig

    def recording(*arguments):
        status = solve(*arguments)
        proofs.append(arguments[-1].contents.completeness)
        return status

    borrowing()
    monkeypatch.setattr(c, "ritz_eig", recording)
    values = ritz.eigsh(g + g.T, 40, which="SA", tol=1e-9, device=DEVICE)[0]
    assert_allclose(values, np.linalg.eigvalsh(g + g.T)[:40], rtol=1e-10)
    assert proofs == [c.RITZ_COMPLETENESS_FULL if DEVICE == "cpu" else c.RITZ_COMPLETENESS_INERTIA]


def test_unsorted_and_repeated_entries_are_tidied():
    rows = np.repeat(np.arange(N), 2 * np.diff(K.indptr))
    places = np.random.default_rng(2).permutation(2 * K.nnz)
    places = places[np.argsort(rows[places], kind="stable")]
    a = sp.csr_matrix((np.repeat(K.data / 2, 2)[places], np.repeat(K.indices, 2)[places], 2 * K.indptr))
    assert_allclose(ritz.eigsh(a, 3, device=DEVICE)[0], ritz.eigsh(K, 3, device=DEVICE)[0], rtol=1e-10)


def test_a_graded_matrix_keeps_its_small_values(borrowing):
    grades = np.logspace(0, -60, 40)
    a = (np.eye(40) + 0.01) * np.outer(grades, grades)
    wanted = ritz.eigh(a, device=DEVICE)[0]
    borrowing()
    assert_allclose(ritz.eigh(a, device=DEVICE)[0], wanted, rtol=1e-10)


DOFS = np.c_[np.arange(N) // 3 + 1, np.arange(N) % 3 + 1]
CHAIN = sp.diags([-1.0, np.r_[1, np.full(N - 2, 2), 1], -1], [-1, 0, 1], (N, N), format="csr")
PENALTY = sp.csr_matrix(K - sp.diags(K.diagonal()) + sp.diags(np.where(np.arange(N) < 7, 1e36, K.diagonal())))
STRUCTURES = {
    "lowest": (K, M, {"k": 6}),
    "held": (K, M, {"k": 6, "fix": np.arange(0, N, 7)}),
    "band": (K, M, {"band": (0, 0.1)}),
    "empty band": (K, M, {"band": (1e-6, 2e-6)}),
    "free": (CHAIN, sp.identity(N, format="csr"), {"k": 4}),
    "penalty": (PENALTY, M, {"k": 4}),
    "massless": (K, PENCILS["singular mass"][1]["M"], {"k": 4, "fix": [5]}),
    "rounded": (K + 1e-14 * NOISE, M, {"k": 4, "fix": [5]}),
    "triangle": (sp.triu(K, format="csr"), M, {"k": 4, "fix": [5], "mirror": True}),
}


@forms
@pytest.mark.parametrize("name", STRUCTURES)
def test_modes(borrowing, name, form):
    stiffness, mass, asked = STRUCTURES[name]
    wanted = ritz.modes(form(stiffness), form(mass), dofs=DOFS, device=DEVICE, **asked)
    borrowing()
    found = ritz.modes(form(stiffness), form(mass), dofs=DOFS, device=DEVICE, **asked)
    assert (len(found.eigenvalues) == 0) == (name == "empty band")
    assert found.rigid_body_modes == wanted.rigid_body_modes == (name == "free")
    assert_allclose(found.eigenvalues, wanted.eigenvalues, rtol=1e-9, atol=1e-13)
    assert_allclose(found.total_mass, wanted.total_mass)
    translations = (DOFS[:, 1:] == [1, 2, 3]) * found.vectors.any(axis=1, keepdims=True)
    assert_allclose(found.participation, found.vectors.T @ mass @ translations, atol=1e-9)
    assert_allclose(found.vectors.T @ mass @ found.vectors, np.eye(len(found.eigenvalues)), atol=1e-9)
    assert not found.vectors[asked.get("fix", [])].any()


def planted(sizes, outside, seed=0):
    groups, rng = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(seed)
    chances = np.where(np.equal.outer(groups, groups), 0.5, outside)
    return sp.csr_matrix((rng.random(chances.shape) < chances) * rng.uniform(1, 2, chances.shape)), groups


@forms
@pytest.mark.parametrize("unit", [1, 1e300, 1e-300])
@pytest.mark.parametrize(("outside", "k", "labelled"), [(0.01, 4, 240), (0, 4, 240), (0, 1, 90)])
def test_cluster_a_directed_graph(borrowing, outside, k, labelled, unit, form):
    graph, groups = planted([90, 70, 50, 30], outside)
    borrowing()
    found = ritz.cluster(form(unit * graph), k, device=DEVICE)
    assert np.array_equal(found.labels, np.where(np.arange(240) < labelled, groups, -1))
    weights = graph.maximum(graph.T).toarray() * (1 - np.eye(240))
    roots = np.sqrt(weights.sum(axis=1))
    assert found.edges == np.count_nonzero(weights) // 2
    assert_allclose(
        weights / np.outer(roots, roots) @ found.embedding, found.embedding * (1 - found.eigenvalues), atol=1e-7
    )
    assert_allclose(found.embedding.T @ found.embedding, np.eye(k), atol=1e-7)


@forms
def test_a_negative_weight_is_located(borrowing, form):
    graph = planted([40, 40], 0.1)[0].tolil()
    graph[3, 3], graph[50, 61], graph[70, 2] = -1, -2.5, -1
    borrowing()
    with pytest.raises(ritz.InputError, match=r"row 51 and column 62.*-2\.5"):
        ritz.cluster(form(graph.tocsr()), 2, device=DEVICE)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("shape", [(300, 70), (70, 300)])
def test_pca_of_a_sparse_table(borrowing, shape, standardize):
    rng = np.random.default_rng(3)
    table = rng.normal(size=shape) * (rng.random(shape) < np.linspace(0, 1, shape[1]))
    table[:, -1] += 1e9
    centred = table - table.mean(axis=0)
    centred /= np.where(centred.any(axis=0), centred.std(axis=0, ddof=1), 1) if standardize else 1
    borrowing()
    found = ritz.pca(sp.csr_matrix(table), 4, standardize=standardize, device=DEVICE)
    assert_allclose(found.variances, np.linalg.svd(centred)[1][:4] ** 2 / (shape[0] - 1), rtol=1e-7)
    assert_allclose(found.scores, centred @ found.loadings, atol=1e-6)
