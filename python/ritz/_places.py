"""Where an array lives, and whose it is: NumPy's, CuPy's or PyTorch's."""

import contextlib
import ctypes
import functools
import importlib
import sys
import warnings
from typing import Any

import numpy as np
import scipy.sparse

from ._errors import InputError
from ._library import c, host_view

# A NumPy, CuPy or PyTorch array; where it says so, also a sparse matrix or a LinearOperator.
Array = Any


_NAMES = {"f": "float32", "F": "complex64", "D": "complex128", "G": "complex256"}


class _Tensor(ctypes.Structure):
    """DLPack's DLTensor, which starts the struct in its capsule."""

    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    ]


_open_capsule = ctypes.PYFUNCTYPE(ctypes.POINTER(_Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _DeviceMemory:
    def __init__(self, address: int, shape: tuple[int, ...], dtype: str) -> None:
        typestr = np.dtype(dtype).str
        self.__cuda_array_interface__ = {"version": 2, "shape": shape, "typestr": typestr, "data": (address, False)}


def _type_name(a: Array) -> str:
    """Asking NumPy for the name of a type takes as long as a small solve."""
    dtype = getattr(a, "dtype", None)
    if isinstance(dtype, np.dtype):
        return _NAMES.get(dtype.char, "")
    return ("complex128" if np.iscomplexobj(a) else "") if dtype is None else str(dtype).removeprefix("torch.")


def is_complex(*arrays: Array) -> bool:
    """Whether any is. Each may be None, a list, a matrix or an operator."""
    return any([a is not None and "complex" in _type_name(a) for a in arrays])  # noqa: C419


def is_single(*arrays: Array) -> bool:
    """As in SciPy, single precision gives single precision, unless it meets a wider type."""
    return all([a is None or _type_name(a) in ("float32", "complex64") for a in arrays])  # noqa: C419


def wide_type(*arrays: Array) -> str:
    """What the library computes in."""
    return "complex128" if is_complex(*arrays) else "float64"


def wants_gradient(a: Array, b: Array = None) -> bool:
    asks = getattr(a, "requires_grad", False) or getattr(b, "requires_grad", False)
    return bool(asks and sys.modules["torch"].is_grad_enabled())


def detached(a: Array) -> Array:
    return a.detach() if getattr(a, "requires_grad", False) else a


def coalesced(a: Array) -> Array:
    """A tensor of any layout in COO, with distinct and sorted entries."""
    return (a if a.is_sparse else a.to_sparse_coo()).coalesce()


def _check_cast(a: Array, dtype: str) -> None:
    if dtype != "complex128" and is_complex(a):
        raise InputError("complex numbers came where real ones are needed; an operator must declare a complex dtype")


class Place:
    """NumPy arrays and SciPy matrices, on the host. The subclasses give the same for the other libraries."""

    xp: Any = np
    memory: int = c.RITZ_HOST_MEMORY
    gpu: int | None = None

    def entered(self) -> Any:
        """Within this, new arrays go to the place's device, and the thread's current device is restored after it."""
        return contextlib.nullcontext()

    def packed(self, a: Array, dtype: str = "float64") -> Array:
        """`a` as a row-major array in this place; itself if it is one."""
        if type(a) is np.ndarray and a.dtype.char == "d":
            return np.asarray(a, dtype, "C")
        a = place_of(a).to_host(a)
        _check_cast(a, dtype)
        return np.asarray(a, dtype=dtype, order="C")

    def to_host(self, a: Array) -> Any:
        return a.toarray() if scipy.sparse.issparse(a) else np.asarray(a)

    def give(self, a: Array, dtype: str | None = None) -> Array:
        """A result, from the host or from this place, as the caller's kind of array."""
        return np.asarray(a, dtype=dtype)

    def narrowed(self, a: Array, single: bool) -> Array:
        """The same, in single precision if so."""
        return self.give(a, ("complex64" if is_complex(a) else "float32") if single else None)

    def empty(self, *shape: int, dtype: str = "float64") -> Array:
        return np.empty(shape, dtype)

    def address(self, a: Array) -> int:
        try:
            return ctypes.addressof(ctypes.c_char.from_buffer(a))  # a third of the time
        except (TypeError, ValueError):
            return int(a.ctypes.data)

    def view(self, address: int, *shape: int, dtype: str = "float64") -> Array:
        return host_view(address, shape, dtype, None)

    def copy(self, a: Array) -> Array:
        return a.copy()

    def wait(self) -> None:
        """Until the copies that have been asked for are made."""

    def is_sparse(self, a: Array) -> bool:
        return bool(scipy.sparse.issparse(a))

    def csr(self, a: Array) -> tuple[Array, Array, Array]:
        """Offsets, indices and values. On a device each row's indices are distinct and ascending."""
        a = a.tocsr()
        return a.indptr, a.indices, a.data


class _Exporter(Place):
    def address(self, a: Array) -> int:
        capsule = a.__dlpack__()
        tensor = _open_capsule(capsule, b"dltensor").contents
        return int((tensor.data or 0) + tensor.byte_offset)


class CuPy(_Exporter):
    memory = c.RITZ_DEVICE_MEMORY

    def __init__(self, a: Array) -> None:
        self.xp = importlib.import_module("cupy")
        # An operator has no device of its own.
        self.gpu = (a.data.device if hasattr(a, "data") else self.xp.cuda.Device()).id

    def entered(self) -> Any:
        return self.xp.cuda.Device(self.gpu)

    def packed(self, a: Array, dtype: str = "float64") -> Array:
        a = a.toarray() if hasattr(a, "toarray") else a
        _check_cast(a, dtype)
        return self.xp.asarray(a, dtype=dtype, order="C")

    def to_host(self, a: Array) -> Any:
        return (a.toarray() if self.is_sparse(a) else a).get()

    def give(self, a: Array, dtype: str | None = None) -> Array:
        return self.xp.asarray(a, dtype=dtype)

    def empty(self, *shape: int, dtype: str = "float64") -> Array:
        return self.xp.empty(shape, dtype)

    def view(self, address: int, *shape: int, dtype: str = "float64") -> Array:
        return self.xp.asarray(_DeviceMemory(address, shape, dtype))

    def wait(self) -> None:
        self.xp.cuda.get_current_stream().synchronize()

    def is_sparse(self, a: Array) -> bool:
        return hasattr(a, "tocsr")

    def csr(self, a: Array) -> tuple[Array, Array, Array]:
        a = a.tocsr()
        if not a.has_canonical_format:
            a = a.copy()
            a.sum_duplicates()
        return a.indptr, a.indices, a.data


class Torch(_Exporter):
    def __init__(self, a: Array) -> None:
        self.xp = importlib.import_module("torch")
        self._device = a.device
        if wants_gradient(a):
            warnings.warn(
                "No gradient passes through this call; eigh, eigvalsh, eigsh and svds pass one.", stacklevel=4
            )
        if a.device.type not in ("cpu", "cuda"):
            raise InputError(f"a tensor is on {a.device}, and only cpu and cuda are supported")
        if a.is_cuda:
            self.memory, self.gpu = c.RITZ_DEVICE_MEMORY, a.device.index

    def entered(self) -> Any:
        return contextlib.nullcontext() if self.gpu is None else self.xp.cuda.device(self.gpu)

    def packed(self, a: Array, dtype: str = "float64") -> Array:
        a = self.give(a.toarray() if hasattr(a, "toarray") else a if hasattr(a, "dtype") else np.asarray(a))
        _check_cast(a, dtype)
        return self.give(a.detach().to_dense(), dtype).resolve_conj().resolve_neg().contiguous()

    def to_host(self, a: Array) -> Any:
        return a.to_dense().numpy(force=True)

    def give(self, a: Array, dtype: str | None = None) -> Array:
        a = np.array(a, order="C") if isinstance(a, np.ndarray) and min(a.strides, default=0) < 0 else a
        return self.xp.as_tensor(a, dtype=dtype and getattr(self.xp, dtype), device=self._device)

    def empty(self, *shape: int, dtype: str = "float64") -> Array:
        return self.xp.empty(shape, dtype=getattr(self.xp, dtype), device=self._device)

    def view(self, address: int, *shape: int, dtype: str = "float64") -> Array:
        return self.give(
            super().view(address, *shape, dtype=dtype) if self.gpu is None else _DeviceMemory(address, shape, dtype)
        )

    def copy(self, a: Array) -> Array:
        return a.clone()

    def wait(self) -> None:
        if self.gpu is not None:
            self.xp.cuda.current_stream().synchronize()

    def is_sparse(self, a: Array) -> bool:
        return bool(a.layout != self.xp.strided)

    def csr(self, a: Array) -> tuple[Array, Array, Array]:
        a = a.detach()
        if a.layout != self.xp.sparse_csr:
            a = coalesced(a).to_sparse_csr()
        return a.crow_indices(), a.col_indices(), a.values()


HOST = Place()


@functools.cache
def _kind_of_place(kind: type) -> type[CuPy] | type[Torch] | None:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    return CuPy if packages & {"cupy", "cupyx"} else Torch if "torch" in packages else None


def place_of(*arrays: Array) -> Place:
    """That of the first array on a GPU; failing that, of the first tensor; failing that, NumPy's."""
    places: list[Place] = []
    for a in arrays:
        if a is None or type(a) is np.ndarray:
            continue
        if isinstance(getattr(a, "place", None), Place):
            places.append(a.place)
        elif kind := _kind_of_place(a.__class__):
            places.append(kind(a))
    if not places:
        return HOST
    gpus = {place.gpu for place in places} - {None}
    if len(gpus) > 1:
        raise InputError("the arrays lie on different GPUs")
    return next(place for place in places if place.gpu is not None or not gpus)


def device_name(device: object, place: Place) -> str:
    """Arrays on a GPU are worked on there."""
    name = str(device)
    if place.gpu is None:
        return name
    if name not in ("auto", "cuda", f"cuda:{place.gpu}"):
        raise InputError(f"device is {name!r}, but an array lies on cuda:{place.gpu}")
    return f"cuda:{place.gpu}"
