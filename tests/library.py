"""ritz.h through ctypes, so that many solves share one process and one GPU start-up."""

import ctypes as c
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import scipy.sparse as sp

BUILD = Path(os.environ.get("RITZ_BUILD", Path(__file__).parents[1] / "build"))
DEVICE = os.environ.get("RITZ_TEST_DEVICE", "cpu")

WHICH = ["smallest", "largest", "magnitude", "nearest", "all", "interval", "above", "below"]
METHODS = ["auto", "lanczos", "shift-invert", "dense", "chebyshev", "arnoldi", "jacobi", "two-stage", "lobpcg"]
FACTORS = ["auto", "mumps", "dense", "multifrontal"]
COMPLETENESS = ["none", "probe", "inertia", "full"]
STATUSES = ["ok", "bad input", "no memory", "device", "io", "library", "callback", "not converged", "interrupted"]

Doubles = c.POINTER(c.c_double)
Apply = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_int64, c.c_int, Doubles, Doubles)


class ContextOptions(c.Structure):
    _fields_ = [
        ("device", c.c_char_p),
        ("threads", c.c_int),
        ("profile", c.c_bool),
        ("memory_bytes", c.c_int64),
        ("starts_in_background", c.c_bool),
        ("reserved", c.c_uint64 * 6),
    ]


class Options(c.Structure):
    _fields_ = [
        ("count", c.c_int64), ("which", c.c_int), ("shift", c.c_double), ("method", c.c_int), ("factor", c.c_int),
        ("tolerance", c.c_double), ("max_iterations", c.c_int64), ("seed", c.c_uint64), ("values_only", c.c_bool),
        ("certify", c.c_bool), ("mirror", c.c_bool), ("shifted_inverse", c.c_void_p), ("mass_inverse", c.c_void_p),
        ("progress", c.c_void_p), ("progress_user", c.c_void_p),
        ("low", c.c_double), ("high", c.c_double), ("format", c.c_int), ("double_only", c.c_bool),
        ("nonsymmetric", c.c_bool), ("vectors_out", c.c_void_p), ("vectors_memory", c.c_int),
        ("ordering", c.c_void_p), ("definite_mass", c.c_bool), ("waives_completeness", c.c_bool), ("start", c.c_void_p),
        ("start_count", c.c_int64), ("reserved", c.c_uint64 * 29),
    ]  # fmt: skip


class Result(c.Structure):
    _fields_ = [
        ("order", c.c_int64), ("count", c.c_int64), ("values", Doubles), ("vectors", Doubles), ("residuals", Doubles),
        ("rounding_bounds", Doubles), ("orthogonality", c.c_double), ("converged", c.c_bool), ("completeness", c.c_int),
        ("method", c.c_char_p), ("device", c.c_char_p), ("iterations", c.c_int64), ("factorizations", c.c_int64),
        ("note_count", c.c_int), ("notes", c.POINTER(c.c_char_p)), ("imaginary", Doubles), ("reason", c.c_char_p),
        ("sweeps", c.c_int64), ("off_diagonal", c.c_double), ("mass_rounding_bounds", Doubles),
        ("factor_entries", c.c_double), ("factor_flops", c.c_double), ("is_complex", c.c_bool),
    ]  # fmt: skip


class RitzError(Exception):
    def __init__(self, status, message, partial=None):
        super().__init__(f"{status}: {message}")
        self.status, self.partial = status, partial


def pointer(array):
    return array.ctypes.data_as(c.c_void_p)


def copy_result(r):
    def array(address, *shape):
        return np.ctypeslib.as_array(address, shape).copy() if address and r.count else np.zeros((0,) * len(shape))

    return SimpleNamespace(
        values=array(r.values, r.count),
        vectors=array(r.vectors, r.order, (1 + r.is_complex) * r.count).view(complex if r.is_complex else float),
        imaginary=array(r.imaginary, r.count),
        residuals=array(r.residuals, r.count),
        bounds=array(r.rounding_bounds, r.count),
        orthogonality=r.orthogonality,
        completeness=COMPLETENESS[r.completeness],
        method=r.method.decode(),
        device=r.device.decode(),
        reason=(r.reason or b"").decode(),
        iterations=r.iterations,
        factorizations=r.factorizations,
        notes=" ".join(r.notes[i].decode() for i in range(r.note_count)),
    )


class Ritz:
    def __init__(self, device=DEVICE):
        self.lib = c.CDLL(str(BUILD / "libritz.so"))
        self.lib.ritz_message.restype = c.c_char_p
        self.lib.ritz_eig_defaults.restype = Options
        self.context = c.c_void_p()
        self.check(self.lib.ritz_context_create(c.byref(ContextOptions(device.encode())), c.byref(self.context)))

    def check(self, status, partial=None):
        if status:
            raise RitzError(STATUSES[status], self.lib.ritz_message().decode(), partial)

    def matrix(self, a, kept):
        """A handle for an array, a sparse matrix or a LinearOperator. `kept` holds what must outlive it."""
        handle, (rows, columns) = c.c_void_p(), map(c.c_int64, a.shape)
        dtype, prefix = (complex, "ritz_complex_matrix") if a.dtype.kind == "c" else (float, "ritz_matrix")
        if isinstance(a, np.ndarray):
            a = np.ascontiguousarray(a, dtype)
            status = self.lib[f"{prefix}_from_dense"](self.context, rows, columns, pointer(a), 0, c.byref(handle))
        elif sp.issparse(a):
            a = sp.csr_matrix(a)
            arrays = a.indptr.astype(np.int64), a.indices.astype(np.int32), a.data.astype(dtype)
            status = self.lib[f"{prefix}_from_csr"](
                self.context, rows, columns, *map(pointer, arrays), 0, c.byref(handle)
            )
        else:

            def apply(_, order, width, x, y):
                np.ctypeslib.as_array(y, (order, width))[:] = a.matmat(np.ctypeslib.as_array(x, (order, width)))
                return 0

            kept.append(Apply(apply))
            status = self.lib.ritz_matrix_from_callback(rows, kept[-1], None, 0, c.byref(handle))
        self.check(status)
        return handle

    def eig(self, a, mass=None, k=6, which="smallest", method="auto", factor="auto", inverses=(None, None), **more):
        options, result, kept = self.lib.ritz_eig_defaults(), c.POINTER(Result)(), []
        handles = [m if m is None else self.matrix(m, kept) for m in (a, mass, *inverses)]
        options.count, options.which = k, WHICH.index(which)
        options.method, options.factor = METHODS.index(method), FACTORS.index(factor)
        options.shifted_inverse, options.mass_inverse = handles[2:]
        for name, value in more.items():
            assert hasattr(options, name)
            setattr(options, name, value)
        status = self.lib.ritz_eig(self.context, *handles[:2], c.byref(options), c.byref(result))
        answer = copy_result(result.contents) if result else None
        self.lib.ritz_eig_result_free(result)
        for handle in handles:
            self.lib.ritz_matrix_free(handle)
        self.check(status, answer)
        return answer
