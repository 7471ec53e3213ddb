"""Builds a manylinux wheel that needs no numerical library of the system. `make wheel` runs it, on Debian or Ubuntu."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build-wheel"
LIBRARIES = WORK / "lib"
# Where NVIDIA's wheels put their libraries, and where its toolkit does.
CUDA_FOLDERS = "$ORIGIN/../../nvidia/cu13/lib:/usr/local/cuda/lib64"
CUDA_LIBRARIES = ("libcublas.so.13", "libcusolver.so.12")
OPENBLAS = importlib.metadata.distribution("scipy-openblas32")


def run(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True).stdout


def symbols(library: Path, kind: str) -> list[str]:
    return [line.split()[-1] for line in run("nm", "--dynamic", kind, library).splitlines()]


def system_library(name: str) -> Path:
    return Path(run("cc", f"-print-file-name={name}").strip()).resolve()


def openblas_file(name: str) -> Path:
    return Path(next(file for file in OPENBLAS.files or () if file.name == name).locate())


def prepare_openblas() -> Path:
    """SciPy's build knows recent processors. With its usual names back, it serves the system's MUMPS too."""
    library, renames = LIBRARIES / "libopenblas.so.0", WORK / "renames.txt"
    shutil.copy(openblas_file("libscipy_openblas.so"), library)
    prefixed = [name for name in symbols(library, "--defined-only") if name.startswith("scipy_")]
    renames.write_text("".join(f"{name} {name.removeprefix('scipy_')}\n" for name in prefixed))
    run("patchelf", "--rename-dynamic-symbols", renames, library)
    run("patchelf", "--set-soname", library.name, library)
    run("patchelf", "--remove-rpath", library)
    for needed in run("patchelf", "--print-needed", library).split():
        plain = re.sub(r"(-[0-9a-f]{8})+(\.so\.\d+).*", r"\2", needed)
        run("patchelf", "--replace-needed", needed, plain, library)
    for name in ("libblas.so.3", "liblapack.so.3"):
        (LIBRARIES / name).symlink_to(library.name)
    return library


def leave_out_curl() -> None:
    """HDF5 links curl to read from S3, which matio never does. A library of empty functions saves 25 others."""
    hdf5 = re.search(r"libhdf5\S* => (\S+)", run("ldd", system_library("libmatio.so")))
    wanted = [name.split("@") for name in symbols(Path(hdf5[1]), "--undefined-only") if "curl_" in name] if hdf5 else []
    if not wanted:
        return
    source, versions = WORK / "no_curl.c", WORK / "no_curl.map"
    source.write_text("".join(f"void *{name}(void) {{ return 0; }}\n" for name, _ in wanted))
    versions.write_text(f"{wanted[0][1]} {{ global: *; }};\n")
    flags = f"-Wl,-soname,libcurl.so.4,--version-script={versions}"
    run("cc", "-shared", "-fPIC", source, flags, "-o", LIBRARIES / "libcurl.so.4")


def add_licences(tree: Path) -> None:
    """Debian's statements for the bundled libraries, and the full texts that they refer to."""
    folder = next(tree.glob("*.dist-info")) / "licenses" / "bundled"
    folder.mkdir(parents=True)
    shutil.copy(openblas_file("LICENSE.txt"), folder / "OpenBLAS.txt")
    packages = {"libfast-float-dev"}
    for library in (tree / "ritz.libs").iterdir():
        name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)
        if not (LIBRARIES / name).exists():
            packages.add(run("dpkg-query", "--search", f"*/{name.split('.')[0]}*.so*").split(":")[0])
    for package in packages:
        text = Path("/usr/share/doc", package, "copyright").read_text()
        version = run("dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}", package)
        (folder / f"{package}.txt").write_text(f"Built from the source package {version}.\n\n{text}")
        for path in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text):
            shutil.copy(path, folder)


def finish(repaired: Path) -> None:
    run(sys.executable, "-m", "wheel", "unpack", "--dest", WORK / "unpacked", repaired)
    (tree,) = (WORK / "unpacked").iterdir()
    for module in tree.glob("ritz/lib/libritz_cuda.so"):
        if not set(CUDA_LIBRARIES) <= set(run("patchelf", "--print-needed", module).split()):
            sys.exit("The extra ritz[cuda] brings the libraries of CUDA 13, so the wheel needs that nvcc.")
        run("patchelf", "--set-rpath", f"$ORIGIN/../../ritz.libs:{CUDA_FOLDERS}", module)
    add_licences(tree)
    (ROOT / "dist").mkdir(exist_ok=True)
    print(run(sys.executable, "-m", "wheel", "pack", "--dest-dir", ROOT / "dist", tree), end="")


def main() -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for name in ("lib", "plain", "repaired", "unpacked"):
        shutil.rmtree(WORK / name, ignore_errors=True)
    LIBRARIES.mkdir(parents=True)
    blas = prepare_openblas()
    leave_out_curl()
    settings = {"build-dir": WORK / "cmake", "cmake.define.blas_LIBRARY": blas, "cmake.define.lapacke_LIBRARY": blas}
    options = [f"--config-settings={name}={value}" for name, value in settings.items()]
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", WORK / "plain", *options, ROOT)
    os.environ["AUDITWHEEL_LD_LIBRARY_PATH"] = str(LIBRARIES)
    excluded = [f"--exclude={name}" for name in CUDA_LIBRARIES]
    run("auditwheel", "repair", *excluded, "--wheel-dir", WORK / "repaired", *(WORK / "plain").iterdir())
    finish(*(WORK / "repaired").iterdir())


if __name__ == "__main__":
    main()
