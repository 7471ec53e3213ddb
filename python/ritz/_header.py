"""ctypes declarations, read from the ritz.h that is installed with the library so that the two cannot drift apart."""

import ctypes
import re
from pathlib import Path
from typing import Any

_DECLARATION = re.compile(
    r"\benum\s*\{(?P<constants>[^}]*)\}\s*(?P<enum>\w*);"
    r"|typedef struct\s*\{(?P<members>[^}]*)\}\s*(?P<struct>\w+);"
    r"|typedef (?P<answer>\w+) \(\*(?P<callback>\w+)\)\((?P<takes>[^)]*)\);"
    r"|RITZ_API (?P<function>[^(]*)\((?P<parameters>[^)]*)\);"
)


def _read(path: Path) -> str:
    text = re.sub(r"/\*.*?\*/", " ", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    return re.sub(r"^#.*|\bconst\b", " ", text, flags=re.MULTILINE)


class Declarations:
    """Has each of the header's constants, types and functions as an attribute, under its C name."""

    def __init__(self, header: Path, library: ctypes.CDLL) -> None:
        self._library = library
        self._prototypes: dict[str, tuple[str, str]] = {}
        self._types: dict[str, Any] = {
            "void": None,
            "bool": ctypes.c_bool,
            "char": ctypes.c_char,
            "int": ctypes.c_int,
            "int32_t": ctypes.c_int32,
            "int64_t": ctypes.c_int64,
            "uint64_t": ctypes.c_uint64,
            "float": ctypes.c_float,
            "double": ctypes.c_double,
        }
        for found in _DECLARATION.finditer(_read(header)):
            if found["constants"]:
                self._add_enum(found["enum"], found["constants"])
            elif found["struct"]:
                self._add_struct(found["struct"], found["members"])
            elif found["callback"]:
                takes = self._parameters(found["takes"])
                self._types[found["callback"]] = ctypes.CFUNCTYPE(self._types[found["answer"]], *takes)
            else:
                name = found["function"].replace("*", " ").split()[-1]
                self._prototypes[name] = found["function"], found["parameters"]

    def __getattr__(self, name: str) -> Any:
        if name in self._types:
            setattr(self, name, self._types[name])
            return self._types[name]
        if name not in self._prototypes:
            raise AttributeError(f"ritz.h declares no {name}")
        function = self._library[name]
        head, parameters = self._prototypes[name]
        function.restype = self._variables(head)[0][1]
        function.argtypes = self._parameters(parameters)
        setattr(self, name, function)
        return function

    def _add_enum(self, name: str, constants: str) -> None:
        self._types[name] = ctypes.c_int
        value = -1
        for constant, given in re.findall(r"(\w+)\s*(?:=\s*(-?\d+))?", constants):
            value = int(given) if given else value + 1
            setattr(self, constant, value)

    def _add_struct(self, name: str, members: str) -> None:
        fields = [field for member in members.split(";")[:-1] for field in self._variables(member)]
        self._types[name] = type(name, (ctypes.Structure,), {"_fields_": fields, "__slots__": ()})

    def _parameters(self, text: str) -> list[Any]:
        if text.strip() == "void":
            return []
        return [self._variables(re.sub(r"(\w+)\[\w*\]", r"*\1", parameter))[0][1] for parameter in text.split(",")]

    def _variables(self, declaration: str) -> list[tuple[str, Any]]:
        """The names and types in a text such as `double *x, y[3]`."""
        base, declarators = declaration.replace("*", " * ").split(maxsplit=1)
        variables = []
        for stars, name, length in re.findall(r"([*\s]*)(\w+)(?:\[(\w+)\])?", declarators):
            kind = self._pointer(base, stars.count("*")) if "*" in stars else self._types[base]
            variables.append((name, kind * int(getattr(self, length, length)) if length else kind))
        return variables

    def _pointer(self, base: str, depth: int) -> Any:
        """Arrays of numbers and opaque handles are plain addresses."""
        target = self._types.get(base)
        if depth > 1:
            return ctypes.POINTER(self._pointer(base, depth - 1))
        if target is ctypes.c_char:
            return ctypes.c_char_p
        return ctypes.POINTER(target) if target and issubclass(target, ctypes.Structure) else ctypes.c_void_p
