"""Loads the library, and runs its calls: contexts, signals, callbacks and statuses."""

import contextlib
import ctypes
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _errors
from ._header import Declarations
from ._loading import load

HOME = Path(__file__).parent

# ctypes releases the GIL during each call.
c = Declarations(HOME / "include" / "ritz.h", load(HOME / "lib" / "libritz.so"))

_EXCEPTIONS: dict[int, type[_errors.Error]] = {
    c.RITZ_BAD_INPUT: _errors.InputError,
    c.RITZ_NO_MEMORY: _errors.OutOfMemoryError,
    c.RITZ_DEVICE_ERROR: _errors.DeviceError,
    c.RITZ_IO_ERROR: _errors.FileError,
}
_OK = c.RITZ_OK
# It takes none of its arguments, which ctypes would convert at every step.
_POLL = ctypes.CFUNCTYPE(ctypes.c_int)
_GUARDED_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)

# Opening a GPU takes longer than most solves, so contexts are kept. Each serves one call at a time.
_idle_contexts: dict[tuple[str, int], list[ctypes.c_void_p]] = {}
_context_options = c.ritz_context_defaults()
# An open GPU does not survive a fork.
os.register_at_fork(after_in_child=_idle_contexts.clear)


def release_memory() -> None:
    """Gives back the GPU memory that finished calls have kept for later ones."""
    for contexts in list(_idle_contexts.values()):
        with contextlib.suppress(IndexError):
            while True:
                c.ritz_context_free(contexts.pop())


def limit_memory(size: float | None) -> None:
    """Holds each later call to so many bytes on its GPU, or lifts that with None.

    Where there is no GPU to use, it limits the resident memory of the whole process.
    """
    if size is not None and not 2**20 <= size < 2**63:
        raise _errors.InputError(f"the limit is a number of bytes from 2**20 on, or None, not {size!r}")
    _context_options.memory_bytes = int(size or 0)
    release_memory()


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def texts(array: Any, count: int) -> list[str]:
    return [text(raw) for raw in array[:count]] if array else []


class Owned:
    """A result that the library allocated. It lasts as long as any array that views it."""

    def __init__(self, kind: Any, free: Callable[[Any], None]) -> None:
        self.pointer = ctypes.POINTER(kind)()
        self._free = free

    def close(self) -> None:
        self._free(self.pointer)
        self.pointer = type(self.pointer)()

    __del__ = close

    def array(self, address: int | None, *shape: int, dtype: npt.DTypeLike = np.float64) -> npt.NDArray[Any]:
        return host_view(address, shape, dtype, self)


class _Memory:
    def __init__(self, interface: dict[str, Any], owner: object) -> None:
        self.__array_interface__ = interface
        self.owner = owner


def host_view(address: int | None, shape: tuple[int, ...], dtype: npt.DTypeLike, owner: object) -> npt.NDArray[Any]:
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {"version": 3, "shape": shape, "typestr": np.dtype(dtype).str, "data": (address, False)}
    return np.asarray(_Memory(interface, owner))


class Call:
    """One call of the package, with the context that it runs in and everything that must be freed after it.

    `within` is entered first and left last.
    """

    __slots__ = ("_cleanups", "_idle", "_message", "_raised", "_status", "_within", "context", "device", "held")

    def __init__(self, device: str, within: Any = None) -> None:
        self.device, self._within = device, within
        self.held: list[object] = []
        self._cleanups: list[tuple[Callable[..., object], tuple[object, ...]]] = []
        self._raised: BaseException | None = None
        self._status: int = _OK
        self._message = ""

    def __enter__(self) -> "Call":
        self._idle = _idle_contexts.setdefault((self.device, _context_options.memory_bytes), [])
        try:
            self.context = self._idle.pop()
        except IndexError:
            options = c.ritz_context_options.from_buffer_copy(_context_options)
            options.device, self.context = self.device.encode(), ctypes.c_void_p()
            self.check(c.ritz_context_create(options, self.context))
        if self._within is not None:
            self._within.__enter__()
        return self

    def __exit__(self, *raised: object) -> None:
        while self._cleanups:
            function, arguments = self._cleanups.pop()
            function(*arguments)
        self._idle.append(self.context)
        if self._within is not None:
            self._within.__exit__(*raised)

    def callback(self, function: Callable[..., object], *arguments: object) -> None:
        """As ExitStack's, which alone would take as long as a small solve."""
        self._cleanups.append((function, arguments))

    def guarded(self, kind: Any, function: Callable[..., object]) -> Any:
        """A C callback that asks the library to stop once it, another callback or a signal's handler has raised."""
        passes_stop_on = kind is not c.ritz_apply_callback

        def run(_user: object, *arguments: Any) -> int:
            try:
                function(*arguments)
            except BaseException as error:
                self._raised = self._raised or error
                return 1
            return passes_stop_on and self._raised is not None

        self.held.append(kind(run))
        return self.held[-1]

    def progress(self, kind: Any = c.ritz_progress_callback) -> Any:
        """Python handles signals only while it runs, so the library must call back even with nothing to show."""
        self.held.append(_POLL(lambda: self._raised is not None))
        return ctypes.cast(self.held[-1], kind)  # type: ignore[arg-type]

    def solve(self, function: Callable[..., int], *arguments: Any) -> None:
        """Runs a function that may call back, or end with a partial result. `finish` then raises for that."""
        handlers: dict[int, Callable[[int, FrameType | None], object]] = {}

        def defer(number: int, frame: FrameType | None) -> None:
            """A handler runs as a callback is entered, outside any `try`, where ctypes would swallow what it raises."""
            try:
                handlers[number](number, frame)
            except BaseException as error:
                self._raised = self._raised or error

        try:
            for number in _GUARDED_SIGNALS if threading.current_thread() is threading.main_thread() else ():
                if callable(handler := signal.getsignal(number)):
                    handlers[number] = handler
                    signal.signal(number, defer)
            status = function(*arguments)
            message = text(c.ritz_message())
        finally:
            for guarded, handler in handlers.items():
                signal.signal(guarded, handler)
        self.conclude(status, message)

    def conclude(self, status: int, message: str) -> None:
        if status not in (_OK, c.RITZ_NOT_CONVERGED, c.RITZ_INTERRUPTED):
            raised, self._raised = self._raised, None
            raise raised or _EXCEPTIONS.get(status, _errors.Error)(message)
        self._status, self._message = status, message

    @property
    def stopped_short(self) -> bool:
        return self._status != c.RITZ_OK or self._raised is not None

    def raise_if_stopped(self, result: Any, *pairs: Any) -> None:
        raised, self._raised = self._raised, None
        if isinstance(raised, KeyboardInterrupt):
            raise _errors.Interrupted(self._message if self._status else "interrupted", result, *pairs)
        if raised:
            raise raised

    def finish(self, result: Any, *pairs: Any) -> None:
        self.raise_if_stopped(result, *pairs)
        if self._status != c.RITZ_OK:
            raise _errors.NoConvergence(self._message, result, *pairs)

    @staticmethod
    def check(status: int) -> None:
        if status != c.RITZ_OK:
            raise _EXCEPTIONS.get(status, _errors.Error)(text(c.ritz_message()))
