"""The linear solvers, through ritz.h and through the command."""

import ctypes as c
import xml.etree.ElementTree as ET
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from library import DEVICE, Doubles, RitzError, pointer

METHODS = ["auto", "cg", "minres", "bicgstab", "gmres", "direct"]
PRECONDS = ["auto", "none", "jacobi", "ilu0", "amg", "block-jacobi"]


class Progress(c.Structure):
    _fields_ = [
        ("phase", c.c_char_p), ("column", c.c_int), ("iterations", c.c_int64), ("residual", c.c_double), ("x", Doubles),
    ]  # fmt: skip


Watch = c.CFUNCTYPE(c.c_int, c.c_void_p, c.POINTER(Progress))


class Options(c.Structure):
    _fields_ = [
        ("method", c.c_int), ("precond", c.c_int), ("tolerance", c.c_double), ("absolute_tolerance", c.c_double),
        ("max_iterations", c.c_int64), ("restart", c.c_int), ("shift", c.c_double), ("preconditioner", c.c_void_p),
        ("coordinates", c.c_void_p), ("format", c.c_int), ("double_only", c.c_bool), ("mirror", c.c_bool),
        ("nonsymmetric", c.c_bool), ("wants_iterates", c.c_bool), ("progress", Watch), ("progress_user", c.c_void_p),
        ("reserved", c.c_uint64 * 16),
    ]  # fmt: skip


class Result(c.Structure):
    _fields_ = [
        ("order", c.c_int64), ("width", c.c_int), ("converged", c.c_bool), ("residual", c.c_double),
        ("residuals", Doubles), ("iterations", c.c_int64), ("steps", c.POINTER(c.c_int64)),
        ("history", c.POINTER(Doubles)), ("method", c.c_char_p), ("precond", c.c_char_p), ("device", c.c_char_p),
        ("note_count", c.c_int), ("notes", c.POINTER(c.c_char_p)),
    ]  # fmt: skip


class Solver:
    def __init__(self, ritz, a, method="auto", precond="auto", given=None, **more):
        self.ritz, self.lib, self.kept, self.handle = ritz, ritz.lib, [], c.c_void_p()
        self.lib.ritz_solve_defaults.restype = Options
        self.options = self.lib.ritz_solve_defaults()
        self.options.method, self.options.precond = METHODS.index(method), PRECONDS.index(precond)
        self.a, self.given = ritz.matrix(a, self.kept), None if given is None else ritz.matrix(given, self.kept)
        self.options.preconditioner = self.given
        for name, value in more.items():
            assert hasattr(self.options, name)
            setattr(self.options, name, value)
        ritz.check(self.lib.ritz_solver_create(ritz.context, self.a, c.byref(self.options), c.byref(self.handle)))

    def __del__(self):
        self.lib.ritz_solver_free(self.handle)
        self.lib.ritz_matrix_free(self.a)
        self.lib.ritz_matrix_free(self.given)

    def update(self, a):
        new = self.ritz.matrix(a, self.kept)
        status = self.lib.ritz_solver_update(self.handle, new)
        self.lib.ritz_matrix_free(new if status else self.a)
        self.a = self.a if status else new
        self.ritz.check(status)

    def solve(self, b, guess=None):
        b = np.ascontiguousarray(b, float)
        x, result, answer = np.full_like(b, np.nan), c.POINTER(Result)(), None
        start = None if guess is None else pointer(guess)
        status = self.lib.ritz_solver_solve(self.handle, b[0].size, pointer(b), start, pointer(x), 0, c.byref(result))
        if result:
            r = result.contents
            answer = SimpleNamespace(
                x=x,
                iterations=r.iterations,
                residuals=r.residuals[: r.width],
                history=[r.history[i][: r.steps[i] + 1] for i in range(r.width)],
                method=r.method.decode(),
                precond=r.precond.decode(),
                notes=b" ".join(r.notes[: r.note_count]).decode(),
            )
        self.lib.ritz_solve_result_free(result)
        self.ritz.check(status, answer)
        return answer


def grid(side, wind=0.0, neumann=False):
    line = sp.diags([-1.0 - wind, 2, -1 + wind], [-1, 0, 1], (side, side)).tolil()
    if neumann:
        line[0, 0] = line[-1, -1] = 1
    return sp.kronsum(line, line, format="csr")


def load(a, *width):
    return np.random.default_rng(1).normal(size=(a.shape[0], *width))


def residual(a, x, b):
    return np.linalg.norm(b - a @ x, axis=0) / np.linalg.norm(b, axis=0)


def suited(method, side=20):
    return grid(side, 0.0 if method in ("cg", "minres") else 0.3)


@pytest.mark.parametrize("precond", PRECONDS)
@pytest.mark.parametrize("method", METHODS[:5])
def test_each_method_with_each_preconditioner(ritz, method, precond):
    a = suited(method, 36)
    b = load(a, 3) * [1, 1e-150, 1e150]
    answer = Solver(ritz, a, method, precond, tolerance=1e-10).solve(b)
    assert method == "auto" or answer.method == method
    assert precond == "auto" or answer.precond.startswith(precond[:5])
    assert max(answer.residuals) <= 1e-10
    assert np.allclose(residual(a, answer.x, b), answer.residuals, rtol=1e-3, atol=1e-14)
    assert [h[0] for h in answer.history] == [1, 1, 1]
    assert np.allclose([h[-1] for h in answer.history], answer.residuals, rtol=1e-2, atol=1e-14)


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("method", ["cg", "minres", "gmres"])
def test_iterates_are_the_optimal_ones(ritz, method, given):
    a = suited(method, 9)
    b, m, seen = load(a), sp.diags(np.linspace(1, 2, 81) if given else np.ones(81), format="csr"), []
    watch = Watch(lambda _, p: bool(p[0].iterations and seen.append(p[0].x[:81])))
    answer = Solver(ritz, a, method, "none", m if given else None, progress=watch, wants_iterates=True).solve(b)
    assert len(seen) == answer.iterations
    assert np.array_equal(seen[-1], answer.x)
    space = (m @ b)[:, None]
    for k in range(6):
        tests = {"cg": space, "minres": m @ a @ space, "gmres": a @ space}[method]
        assert np.allclose(seen[k], space @ np.linalg.solve(tests.T @ a @ space, tests.T @ b), atol=1e-9)
        assert np.isclose(answer.history[0][k + 1], residual(a, seen[k], b))
        space = np.linalg.qr(np.c_[space, m @ (a @ space[:, -1])])[0]


@pytest.mark.parametrize("method", METHODS[:5])
def test_callbacks_with_a_shift(ritz, method):
    a = suited(method)
    shifted, b = a + 0.5 * sp.identity(400), load(a)
    exact = sla.LinearOperator(a.shape, sla.splu(shifted.tocsc()).solve)
    for given in (None, exact):
        answer = Solver(ritz, sla.aslinearoperator(a), method, given=given, shift=-0.5, nonsymmetric=True).solve(b)
        assert residual(shifted, answer.x, b) <= 1e-8
    assert answer.iterations == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("a", [np.array([[-3.0]]), np.eye(5), np.diag([1.0, 2, 2]), -grid(6).toarray()])
def test_small_dense_and_negative_matrices(ritz, a, method):
    assert residual(a, Solver(ritz, a, method).solve(load(a)).x, load(a)) <= 1e-8


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [1e-200, 1e292])
def test_extreme_scales(ritz, scale, method):
    a = suited(method)
    assert residual(a, Solver(ritz, a * scale, method).solve(load(a) * scale).x, load(a)) <= 1e-8


@pytest.mark.parametrize("method", METHODS)
def test_guesses_and_zero_right_hand_sides(ritz, method):
    a = suited(method)
    solver, x = Solver(ritz, a, method), load(a, 3)
    b = a @ x * [1, 0, 1]
    answer = solver.solve(b, x + np.array([0, 0, 1e-3]))
    assert [len(h) > 1 for h in answer.history] == [False, False, True]
    assert np.array_equal(answer.x[:, :2], x[:, :2] * [1, 0])
    assert residual(a, answer.x[:, 2], b[:, 2]) <= 1e-8


def test_an_absolute_tolerance(ritz):
    a = grid(20)
    b = 1e6 * load(a)
    x = Solver(ritz, a, "cg", "none", tolerance=0, absolute_tolerance=10).solve(b).x
    assert 1 < np.linalg.norm(b - a @ x) <= 10


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("penalty", [1e12, 1e30, 1e60])
def test_penalty_rows_do_not_hide_the_rest(ritz, penalty, method):
    a, held = suited(method), np.arange(400) < 20
    wanted = np.where(held, 0.7, 0)
    wanted[20:] = sla.spsolve(a[20:, 20:].tocsc(), 0.05 - a[20:] @ wanted)
    x = Solver(ritz, a + sp.diags(penalty * held), method, tolerance=1e-10).solve(np.where(held, 0.7 * penalty, 0.05)).x
    assert np.allclose(x, wanted, rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_a_singular_system_is_solved_only_if_it_has_a_solution(ritz, method):
    a = grid(12, neumann=True)
    b = load(a) - load(a).mean()
    if method != "direct":
        assert residual(a, Solver(ritz, a, method).solve(b).x, b) <= 1e-8
    with pytest.raises(RitzError, match=r"not converged.*(singular|no solution)") as caught:
        Solver(ritz, a, method).solve(b + 1)
    assert residual(a, caught.value.partial.x, b + 1) <= 1
    with pytest.raises(RitzError, match="not converged"):
        Solver(ritz, 0 * a, method).solve(b)


def test_minres_leaves_the_least_squares_solution(ritz):
    a = grid(12, neumann=True)
    with pytest.raises(RitzError, match="no solution") as caught:
        Solver(ritz, a, "minres", "none").solve(load(a) + 1)
    assert np.ptp(load(a) + 1 - a @ caught.value.partial.x) < 1e-4


@pytest.mark.parametrize("method", METHODS)
def test_a_tolerance_below_rounding_is_not_claimed(ritz, method):
    a = suited(method)
    with pytest.raises(RitzError, match=r"not converged.*rounding") as caught:
        Solver(ritz, a, method, tolerance=1e-19).solve(load(a))
    assert caught.value.partial.residuals[0] < 1e-14


@pytest.mark.parametrize("lower", [-1.0, 0.0])
def test_bicgstab_restarts_after_a_breakdown(ritz, lower):
    ring = sp.diags([2.0, -1, -1], [0, -1, 199], (200, 200), format="csr")
    a = ring if lower == 0 else sp.kron([[0, 1], [lower, 0]], sp.diags(np.linspace(1, 2, 100)), format="csr")
    b = np.eye(200)[0]
    assert residual(a, Solver(ritz, a, "bicgstab", "none").solve(b).x, b) <= 1e-8


def test_gmres_grows_its_basis_unless_it_is_fixed(ritz):
    shift, b = sp.diags([1.0, 1.0], [-1, 99], (100, 100), format="csr"), np.eye(100)[0]
    assert residual(shift, Solver(ritz, shift, "gmres", "none").solve(b).x, b) <= 1e-8
    with pytest.raises(RitzError, match="stagnated"):
        Solver(ritz, shift, "gmres", "none", restart=20).solve(b)


def test_auto_picks_from_the_matrix_and_falls_back(ritz):
    rng = np.random.default_rng(2)
    constraints = sp.random(40, 400, 0.02, random_state=rng) + sp.eye(40, 400)
    scattered = (
        sp.random(600, 600, 0.01, "csr", random_state=rng) + sp.identity(600, format="csr")[rng.permutation(600)]
    )
    for a, method, precond in [
        (grid(40), "cg", "amg"),
        (grid(40) + 4 * sp.identity(1600), "cg", "jacobi"),
        (grid(40, 0.3), "bicgstab", "ilu0"),
        (grid(10) - 0.5 * sp.identity(100), "minres", "jacobi"),
        (sp.bmat([[grid(20) + sp.identity(400), constraints.T], [constraints, None]]), ("minres", "direct"), ""),
        (grid(40) - 2.01 * sp.identity(1600), "direct", "none"),
        (scattered, "direct (MUMPS LU)", "none"),
        (scattered.toarray(), "direct (dense LU)", "none"),
    ]:
        answer = Solver(ritz, a).solve(load(a, 2))
        assert answer.method.startswith(method)
        assert answer.precond.startswith(precond)
        assert residual(a, answer.x, load(a, 2)).max() <= 1e-8


@pytest.mark.parametrize("method", ["cg", "minres"])
def test_a_forced_method_says_why_it_cannot(ritz, method):
    a = grid(20, 0.9)
    with pytest.raises(RitzError, match=r"not converged.*symmetric"):
        Solver(ritz, a, method, "none").solve(load(a))
    with pytest.raises(RitzError, match="positive definite preconditioner"):
        Solver(ritz, grid(20), "minres", given=-sp.identity(400, format="csr")).solve(load(a))


@pytest.mark.parametrize("method", METHODS[:5])
def test_limits_and_interruptions_keep_the_iterate(ritz, method):
    a = suited(method, 30)
    b = a @ load(a, 2)
    with pytest.raises(RitzError, match=r"right-hand side 1.*limit") as caught:
        Solver(ritz, a, method, "none", max_iterations=7).solve(b)
    assert [len(h) for h in caught.value.partial.history] == [8, 8]
    assert np.allclose(residual(a, caught.value.partial.x, b), caught.value.partial.residuals)
    with pytest.raises(RitzError, match="interrupted") as caught:
        Solver(ritz, a, method, "none", progress=Watch(lambda _, p: p[0].iterations == 7)).solve(b)
    assert 1e-8 < residual(a, caught.value.partial.x, b)[0] < 1
    assert not caught.value.partial.x[:, 1].any()
    with pytest.raises(RitzError, match="interrupted"):
        Solver(ritz, a, method, progress=Watch(lambda *_: 1)).solve(b)


@pytest.mark.parametrize("wind", [0, 0.3])
@pytest.mark.parametrize("choice", [("auto", "auto"), ("gmres", "ilu0"), ("gmres", "amg"), ("direct", "auto")])
def test_new_values_in_the_same_pattern(ritz, choice, wind):
    a = grid(36, wind)
    solver, b = Solver(ritz, a, *choice), load(a)
    first = solver.solve(b)
    scales = sp.diags(2.0 ** np.round(np.linspace(0, 1, 1296)))
    for changed in (scales @ a @ scales, grid(36, 0.3 - wind), a):
        solver.update(changed)
        answer = solver.solve(b)
        assert residual(changed, answer.x, b) <= 1e-8
        assert answer.iterations <= (1 if choice[0] == "direct" else 4 * first.iterations)
    with pytest.raises(RitzError, match="another pattern"):
        solver.update(a + sp.eye(1296, k=5))
    assert np.array_equal(solver.solve(b).x, answer.x)


def test_bad_requests(ritz):
    a, callback = grid(4), sla.aslinearoperator(grid(4))
    for cause, matrix, asked in [
        ("square", a[:3], {}),
        ("tolerances", a, {"tolerance": np.nan}),
        ("negative", a, {"restart": -1}),
        ("sizes differ", a, {"given": grid(3)}),
        ("another is asked", a, {"given": a, "precond": "amg"}),
        ("no preconditioner", a, {"method": "direct", "precond": "ilu0"}),
        ("entries", callback, {"precond": "jacobi"}),
        ("entries", callback, {"method": "direct"}),
    ]:
        with pytest.raises(RitzError, match=f"bad input.*{cause}"):
            Solver(ritz, matrix, **asked)
    for b, guess in ((np.full(16, np.inf), None), (load(a), np.full(16, np.nan))):
        with pytest.raises(RitzError, match=r"bad input.*not finite"):
            Solver(ritz, a).solve(b, guess)
    with pytest.raises(RitzError, match=r"bad input.*float64"):
        Solver(ritz, a * 1e-200).solve(load(a) * 1e200)


def test_coordinates_reach_amg(command, tmp_path):
    command("generate", "solid:12x6x6", "k.npz")
    line = ("solve", "k.npz", "--method", "cg", "--precond", "amg", "--json", "--device", DEVICE)
    steps = []
    for axes in ((0, 1, 2), (2, 1, 0)):  # One of them is the model's order of nodes.
        points = np.indices((12, 6, 6)).transpose(0, *(1 + k for k in axes)).reshape(3, -1).T
        np.savetxt(tmp_path / "nodes.txt", points, fmt="%d")
        steps.append(command(*line, "--coordinates", "nodes.txt").report["iterations"])
    assert min(steps) < command(*line).report["iterations"]


def test_the_command(command, tmp_path):
    a, on = grid(10, 0.2), ("--device", DEVICE)
    scipy.io.mmwrite(tmp_path / "a.mtx", a)
    np.save(tmp_path / "b.npy", load(a, 2))
    line = ("solve", "a.mtx", "--rhs", "b.npy", "--out", "x.npy", "--plot", "p.svg", "--json", *on)
    report = command(*line, "--method", "gmres", "--max-iterations", 2, status=3).report
    assert (report["converged"], report["iterations"]) == (False, 2)
    assert np.isclose(residual(a, np.load(tmp_path / "x.npy"), load(a, 2)).max(), report["residual"])
    report = command(*line, "--guess", "x.npy").report
    assert report["converged"]
    assert report["device"].startswith(DEVICE)
    assert residual(a, np.load(tmp_path / "x.npy"), load(a, 2)).max() <= 1e-8
    assert "relative residual" in "".join(ET.parse(tmp_path / "p.svg").getroot().itertext())
    assert "verified" in command("solve", "a.mtx", "--out", "x.npy", *on).stdout
    assert np.allclose(a @ np.load(tmp_path / "x.npy"), 1)
    assert "sizes differ" in command("solve", "poisson:3", "--rhs", "b.npy", status=2).stderr
    assert "named twice" in command("solve", "a.mtx", "--rhs", "b.npy", "--out", "b.npy", status=2).stderr
    assert "coordinates" in command("solve", "poisson:3", "--coordinates", "b.npy", status=2).stderr


@pytest.mark.parametrize("neumann", [False, True])
def test_many_right_hand_sides_go_to_a_factor_in_blocks(ritz, neumann):
    a = grid(30, neumann=neumann)
    b = a @ np.random.default_rng(0).normal(size=(900, 75))
    b[:, 5], b[:, 40] = 0, 1e305 * b[:, 40]
    answer = Solver(ritz, a).solve(b)
    assert "so many" in answer.notes
    assert neumann or answer.method.startswith("direct")
    sizes = abs(b).max(axis=0) + (np.arange(75) == 5)
    assert np.all(
        np.linalg.norm(a @ (answer.x / sizes) - b / sizes, axis=0) <= 1e-8 * np.linalg.norm(b / sizes, axis=0)
    )
    assert Solver(ritz, a).solve(b[:, :2]).method == "cg"


def test_mild_convection_gets_smoothed_amg(ritz):
    small, large = (Solver(ritz, grid(side, wind=2 / side)).solve(np.ones(side * side)) for side in (50, 200))
    assert large.precond.startswith("amg")
    assert large.iterations <= small.iterations + 3
    assert Solver(ritz, grid(50, wind=0.95)).solve(np.ones(2500)).precond.startswith("ilu0")
