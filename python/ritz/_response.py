"""What follows from the modes: how alike two sets are, and the response to a harmonic force."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.linalg

from ._errors import InputError
from ._factor import factorize
from ._files import FileName
from ._modes import Modes
from ._places import HOST, Array, wide_type
from ._statics import pair, picker


def _columns(x: Modes | Array) -> Any:
    x = getattr(x, "vectors", x)
    x = HOST.packed(x, wide_type(x))
    return x[:, None] if x.ndim == 1 else x


def mac(X: Modes | Array, Y: Modes | Array = None) -> Array:
    """The modal assurance criterion |xᴴy|² / (xᴴx yᴴy) of each column of X with each column of Y.

    It is 1 for two shapes that differ only in scale, and 0 for orthogonal ones. Each argument is an array or a result
    of `modes`. Without Y, it compares X with itself.
    """
    x, y = _columns(X), _columns(X if Y is None else Y)
    if x.ndim != 2 or y.ndim != 2 or len(x) != len(y):
        raise InputError(f"X has shape {x.shape} and Y has {y.shape}, and they must have the same rows")
    x, y = (a / np.maximum(abs(a).max(axis=0, initial=0), np.finfo(float).tiny) for a in (x, y))
    lengths = np.outer(*((abs(a) ** 2).sum(axis=0) for a in (x, y)))
    return np.minimum(abs(x.conj().T @ y) ** 2 / np.maximum(lengths, 1), 1)


def _static_rest(k: Any, m: Any, shapes: Any, is_rigid: Any, free: Any, force: Any, device: str) -> Any:
    """K⁻¹ on what the modes leave of the force. A free body is held just enough, and its drift is taken out."""
    rest = force - m @ (shapes @ (shapes.T @ force))
    if is_rigid.any():
        supports = scipy.linalg.qr(shapes[free][:, is_rigid].T, mode="r", pivoting=True)[1][: is_rigid.sum()]
        free = np.delete(free, supports)
    free = free[k.diagonal()[free] != 0]
    static = np.zeros_like(force)
    if len(free):
        with factorize(k[free][:, free], device=device) as factor:
            static[free] = factor.solve(rest[free])
    return static - shapes @ (shapes.T @ (m @ static))


def _as_residual_mode(k: Any, m: Any, static: Any, least_value: float, omega: Any, ratio: float) -> Any:
    """How the static rest grows with the frequency, as one more mode with its own Rayleigh quotient."""
    strain, inertia = (np.vdot(static, a @ static).real for a in (k, m))
    stiffness = max(strain, least_value * inertia)
    tuning = omega * np.sqrt(max(inertia, 0) / stiffness) if stiffness > 0 else 0 * omega
    return 1 / (1 - tuning**2 + 2j * ratio * tuning)


def _load(force: Array | Mapping[Any, complex], labels: Array, order: int) -> Any:
    if not isinstance(force, Mapping):
        load = HOST.packed(force, wide_type(force)).reshape(-1)
    else:
        load = picker(list(force), labels, order, "force").T @ np.array(list(force.values()))
    if len(load) != order or not np.isfinite(load).all():
        raise InputError(f"force must have {order} finite numbers, or map unknowns to those")
    return load


def response(
    K: FileName | Array,
    M: FileName | Array,
    modes: Modes,
    force: Array | Mapping[Any, complex],
    hertz: Array,
    *,
    damping_ratio: float | Array = 0.0,
    at: Sequence[Any] | Array = None,
    device: str = "auto",
) -> Array:
    """The steady response u to the force f e^(iωt), by the modes and the static part of those that they leave out.

    Args:
        K, M: As for `modes`.
        modes: The lowest undamped modes of these, up to about twice the highest frequency.
        force: Its amplitude at each unknown; or a dict from some unknowns to theirs, such as {(120, 3): 1.0}.
        hertz: The frequencies.
        damping_ratio: Of all modes, or of each.
        at: The unknowns to give: rows counted from 0, or pairs of a node and a direction. By default all.
        device: Of the factorization.

    Returns:
        The complex displacements as a NumPy array, with a row for each frequency and a column for each unknown.
    """
    if modes.damping_ratios is not None:
        raise InputError("the modes must be undamped; give the damping as damping_ratio")
    if modes.band is not None and modes.band[0] > 0:
        raise InputError("the modes must be the lowest ones, so their band must start at 0")
    (k, m), shapes = pair(K, M), _columns(modes)
    order, count = shapes.shape
    if k.shape[0] != order:
        raise InputError(f"the modes have {order} unknowns, and K has {k.shape[0]}")
    ratios, omega = HOST.packed(damping_ratio), 2 * np.pi * HOST.packed(hertz).reshape(-1, 1)
    if ratios.shape not in ((), (count,)) or not np.all(ratios >= 0) or not np.isfinite(omega).all():
        raise InputError(f"hertz must be finite, and damping_ratio one number or {count}, none of them negative")
    is_rigid = np.array(modes.kinds) == "rigid"
    if count and is_rigid.all() and count < order - len(modes.held):
        raise InputError("all modes are rigid-body modes, and there may be more of those; give elastic ones too")
    if is_rigid.any() and np.any(omega == 0):
        raise InputError("a structure with rigid-body modes has no response at 0 Hz")
    load, values = _load(force, modes.labels, order), np.where(is_rigid, 0, HOST.packed(modes.eigenvalues))
    shown = picker(np.arange(order) if at is None else at, modes.labels, order, "at")
    static = _static_rest(k, m, shapes, is_rigid, np.delete(np.arange(order), modes.held), load, device)
    amplitudes = shapes.T @ load / (values - omega**2 + 2j * ratios * omega * np.sqrt(abs(values)))
    gains = _as_residual_mode(k, m, static, values.max(initial=0), omega, ratios.flat[-1] if ratios.size else 0)
    return amplitudes @ (shown @ shapes).T + gains * (shown @ static)
