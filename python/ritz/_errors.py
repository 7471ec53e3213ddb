"""The exceptions of the package."""

from typing import Any

from numpy.linalg import LinAlgError
from scipy.sparse.linalg import ArpackNoConvergence


class Error(Exception):
    """The base of every failure that the library reports."""


class InputError(Error, LinAlgError, ValueError):
    """An argument or a file is wrong, or the request has no answer."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has too little memory."""


class DeviceError(Error, RuntimeError):
    """There is no usable GPU, or it failed."""


class FileError(Error, OSError):
    """The disk refused a read or a write."""


class _Partial:
    """Holds what had been verified when the call ended."""

    def __init__(self, message: str, result: Any = None, eigenvalues: Any = None, eigenvectors: Any = None) -> None:
        self.args = (message,)
        self.result = result
        self.eigenvalues = eigenvalues
        self.eigenvectors = eigenvectors


class NoConvergence(_Partial, Error, ArpackNoConvergence):  # type: ignore[misc]
    """Not everything that was asked for passed verification.

    `result` is what the call would have returned, cut down to what did pass. From `eigsh`, `eigs` and `eigh` it also
    has SciPy's `eigenvalues` and `eigenvectors`, and `except ArpackNoConvergence` catches it.
    """


class Interrupted(_Partial, KeyboardInterrupt):
    """Ctrl-C ended the call. It carries the same partial results as `NoConvergence`."""
