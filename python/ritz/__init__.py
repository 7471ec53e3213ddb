"""Verified eigenpairs of large matrices, on CPUs and NVIDIA GPUs.

`eigsh`, `eigs`, `eigh`, `eigvalsh`, `svds`, `lobpcg`, `cg`, `minres`, `bicgstab` and `gmres` stand in for SciPy's, and
add `device=`. `modes`, `buckle`, `cluster`, `pca` and `read` do what the commands do. `quadratic` solves quadratic
problems, `eigh_batch` many small matrices at once, and `factorize` keeps a factorization for many solves. `mac`,
`response` and `reduce` go on from a structure's modes.
"""

from ._analysis import Clusters, Components, cluster, pca
from ._buckle import Buckling, buckle
from ._dense import eigh, eigh_batch, eigvalsh
from ._errors import DeviceError, Error, FileError, InputError, Interrupted, NoConvergence, OutOfMemoryError
from ._factor import Factorization, factorize
from ._files import read
from ._general import eigs, quadratic
from ._library import c as _c
from ._library import limit_memory, release_memory
from ._linear import bicgstab, cg, gmres, minres
from ._lobpcg import lobpcg
from ._mesh import Mesh
from ._modes import Modes, modes
from ._reduce import Reduced, reduce
from ._response import mac, response
from ._singular import svds
from ._symmetric import eigsh

__version__: str = _c.ritz_version().decode()

__all__ = [
    "Buckling",
    "Clusters",
    "Components",
    "DeviceError",
    "Error",
    "Factorization",
    "FileError",
    "InputError",
    "Interrupted",
    "Mesh",
    "Modes",
    "NoConvergence",
    "OutOfMemoryError",
    "Reduced",
    "bicgstab",
    "buckle",
    "cg",
    "cluster",
    "eigh",
    "eigh_batch",
    "eigs",
    "eigsh",
    "eigvalsh",
    "factorize",
    "gmres",
    "limit_memory",
    "lobpcg",
    "mac",
    "minres",
    "modes",
    "pca",
    "quadratic",
    "read",
    "reduce",
    "release_memory",
    "response",
    "svds",
]
