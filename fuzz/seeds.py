"""seeds.py FOLDER writes a few valid inputs for each fuzz target."""

import gzip
import sys
from pathlib import Path

import exports
import numpy as np
import scipy.io
import scipy.sparse as sp
from exports import saved

A = np.array([[4, -1.5, 0, 2], [-1.5, 3, 0, 0], [0, 0, 1e-30, 7], [2, 0, 7, 9]])
LABELS = [(1, 1), (1, 2), (5, 0), (9, 6)]
LAYOUTS = ["dense", "packed", "big"]

MATRICES: dict[str, list[str | bytes]] = {
    "mtx": [saved(scipy.io.mmwrite, a) for a in (A, A[:3], sp.coo_matrix(A), sp.coo_matrix(A[:3]))],
    "npy": [saved(np.save, a) for a in (A, A.T.astype(">i2"), A[0].astype("f4"))],
    "npz": [saved(np.savez, A=A, B=A)]
    + [saved(sp.save_npz, sp.coo_matrix(A).asformat(f), False) for f in ("csr", "csc", "coo", "dia", "bsr")],
    "petsc": [exports.petsc(A) + exports.petsc(A[0]), exports.petsc(A, ">i8")],
    "hb": [exports.harwell_boeing(A, kind, kind == "RSA") for kind in ("RUA", "RSA", "PSA")]
    + [exports.fortran_formatted(A, "(3(2X,1P,E13.5))", 3, lambda value: f"  {value:13.5E}")],
    "mat": [saved(scipy.io.savemat, {"A": a, "B": A}, format="4") for a in (A, sp.csr_matrix(A))],
    "op4": [exports.op4_text("A", A, layout) + exports.op4_text("B", A, layout) for layout in LAYOUTS]
    + [exports.op4_binary("B", A, layout, ">", word) for layout in LAYOUTS for word in (4, 8)],
    "dmig": [
        exports.dmig("A", A, LABELS, 6, fields) + exports.dmig("B", A, LABELS, form, fields)
        for fields, form in (("large", 9), ("small", 2), ("free", 1))
    ],
    "abaqus": [exports.abaqus(np.tril(A), LABELS)],
    "calculix": [exports.triplets(np.triu(A))],
    "triplets": [exports.triplets(A), "i,j,v\n" + exports.triplets(A, 0, ",")],
    "metis": ["% c\n4 2 111 2\n1 1 1 2 5\n1 1 1 1 5 4 6\n1 1 1\n1 1 1 2 6", "3 1\n2\n1\n\n"],
}
COMPLEX = A + 1j * (np.tril(A) - np.triu(A))
MATRICES["mtx"] += [saved(scipy.io.mmwrite, a) for a in (COMPLEX[:3], sp.coo_matrix(COMPLEX))]
MATRICES["npy"].append(saved(np.save, COMPLEX))
MATRICES["npz"].append(saved(sp.save_npz, sp.csr_matrix(COMPLEX), False))
MATRICES["mat"].append(saved(scipy.io.savemat, {"A": sp.csr_matrix(COMPLEX)}, format="4"))
MATRICES["petsc"].append(exports.petsc(COMPLEX, scalar=">c16"))
MATRICES["hb"].append("t\n3 1 1 1\nCHA 2 2 3 0\n(3I2) (3I2) (6F4.1)\n 1 3 4\n 1 2 2\n 1.0 0.0 2.0 3.0 4.0 0.0\n")
MATRICES["dmig"].append("DMIG,K,0,1,4,0,1\nDMIG,K,1,1,,1,1,1.0,0.0\n,2,1,2.0,90.0\nDMIG,K,2,1,,2,1,4.0\n")
MATRICES["op4"].append(
    "       1       1       2       4A       1P,3E9.2\n"
    "       1       1       2\n 1.00E+00 2.00E+00\n       2       1       1\n 1.00E+00\n"
)
TABLES: list[str | bytes] = [
    'Title;;\n;;\nname;x;y\n;mm;m2\n"a\n""b";1.234,5;NA\nc;\u22122;1\xa0000\nd;1,234;3\nTotal;1;2\n',
    "sep=,\n,0,1\n0,5,6e3\n1,(7),8\n",
    "# a b\n1 2\n3 4D0\n",
    "x\ty\nr\t2019\t2020\ns\t3\t4\n".encode("utf-16"),
]
SEEDS: dict[str, list[str | bytes]] = {
    **MATRICES,
    "table": TABLES,
    "columns": ['a,2-3,"c,d",e-\n1,2,3,4\n'],
    "graph": [
        "# c\n1 2 3.5\n2 30\n",
        "source,target,weight\na,b,1\nb,a,2\n",
        "1 2 {'weight': 2}\n",
        "0,5,0,0\n5,0,0,6\n0,0,0,0\n0,6,0,0\n",
    ],
    "mesh": [
        "*NODE,NSET=N\n1\n2,1\n3,0,1\n4,0,0,1\n5,1,1,1\n*ELEMENT,TYPE=C3D4,ELSET=E\n1,1,2,3,4\n*ELEMENT,TYPE=S3\n2,5,2,3\n"
        "*NSET,NSET=A,GENERATE\n1,3,2\n*TRANSFORM,NSET=A,TYPE=C\n0,0,0,1,1,1\n*BOUNDARY\nA,1,2\n*EQUATION\n2\n2,1,1.,4,2,3.\n"
        "*RIGID BODY,ELSET=E,REF NODE=5\n*SURFACE,NAME=S\nE,S1\n*SURFACE,NAME=T,TYPE=NODE\nN\n*TIE\nT,S\n"
        "*COUPLING,REF NODE=1,SURFACE=S\n*KINEMATIC\n1\n*MPC\n*STEP\n",
        "*Part\n*Node\n1\n2,1\n*Element,type=B31,elset=E\n1,1,2\n*Nset,nset=A,elset=E\n"
        "*End Part\n*Instance\n1\n0,0,0,1,0,0,9\n",
        "CEND\nBEGIN BULK\nGRID,1\nGRID,2,5,1.,2.,3.,5\nGRID    3               1.      1.\nCORD2S,5,,,,,,,1.\n,1.\n"
        "CORD1C,6,1,2,3\nCTRIA3,1,1,1,2,3\nSPC1,1,12,1,THRU,2\nRBE2,1,1,123,2\nRBE3,2,,3,123,1.,123,1,2\nMPC,1,2,1,1.,3,1,1.\n"
        "RBAR,1,1,2,123456\n",
    ],
    "unknowns": ["1.1\n1.2\n1.3\n2.1\n2.2\n2.3\n", "Eqn Node DOF\n1 1 UX\n", "2.all\n1, 1, 3\n4\n"],
    "any": [seeds[0] for seeds in MATRICES.values()] + TABLES + [gzip.compress(b"1 2\n2 3\n3 1\n", mtime=0)],
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1], target)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
