"""Writes docs/reference from the command's option tables, the C headers and the Python package's docstrings."""

import argparse
import ast
import itertools
import re
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "python" / "ritz"
NOTICE = "<!-- Made by `make reference`. Edit the source, and not this file. -->\n"
COMMENT = r"/\*.*?\*/"
Definition = ast.FunctionDef | ast.ClassDef


def prose(comment: str) -> str:
    text = re.sub(r"(?m)^ \*(?!/) ?", "", comment.removeprefix("/*").removesuffix("*/")).strip()
    return re.sub(r"(?<![`\w])((?:ritz|RITZ)_\w+)", r"`\1`", text)


def c_paragraph(text: str) -> Iterator[str]:
    """A comment that leads to only one declaration is shown as prose. Others stay in the code."""
    bare = re.sub(COMMENT, "", text, flags=re.S)
    names = re.findall(r"RITZ_API[^(;]*?(\w+)\(", bare) or re.findall(r"(?:\} |\(\*|struct \w+ )(ritz_\w+)[;)]", bare)
    if names:
        yield "### " + ", ".join(f"`{name}`" for name in names)
    lead = re.match(COMMENT, text, re.S)
    if lead and "\n/*" not in text:
        yield prose(lead[0])
        text = text[lead.end() :]
    if text.strip():
        yield "```cpp\n" + text.strip().replace("RITZ_API ", "").replace("\n" + " " * 17, "\n" + " " * 8) + "\n```"


def c_header(name: str) -> Iterator[str]:
    text = (ROOT / "include" / name).read_text()
    opening = re.match(COMMENT, text, re.S)
    yield from (f"## {name}", prose(opening[0]) if opening else "")
    body = text.split('extern "C" {\n#endif\n')[1].split("#ifdef __cplusplus")[0]
    for paragraph in re.split(r"\n\n(?! )", body.strip()):
        if section := re.fullmatch(r"/\* ---- (.*?)[\s*]*---- \*/", paragraph, re.S):
            title, _, rest = section[1].partition(". ")
            yield from filter(None, (f"## {title}", rest))
        elif not paragraph.startswith("#define"):
            yield from c_paragraph(paragraph)


def documentation(node: Definition) -> Iterator[str]:
    """Google's style: a section such as Args has an item on each line that is indented once."""
    for paragraph in (ast.get_docstring(node) or "").split("\n\n"):
        if section := re.fullmatch(r"(\w+):\n(.*)", paragraph, re.S):
            items = re.sub(r"\n +", " ", textwrap.dedent(section[2]))
            yield f"**{section[1].replace('Args', 'Arguments')}**"
            yield items if section[1] == "Returns" else re.sub(r"(?m)^([\w, ]+):", r"- `\1`:", items)
        elif paragraph:
            yield paragraph


def signature(name: str, function: ast.FunctionDef) -> str:
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    call = f"{name}({ast.unparse(function.args).removeprefix('self').removeprefix(', ')})"
    return "```py\n" + textwrap.fill(call, 100, subsequent_indent="    ") + "\n```"


def python_entry(owner: str, node: Definition, level: str = "##") -> Iterator[str]:
    name = f"{owner}.{node.name}"
    yield f"{level} `{name}`"
    methods = [member for member in node.body if isinstance(member, ast.FunctionDef)]
    if isinstance(node, ast.ClassDef):
        yield from (signature(name, method) for method in methods if method.name == "__init__")
    elif "property" not in map(ast.unparse, node.decorator_list):
        yield signature(name, node)
    yield from documentation(node)
    for method in methods if isinstance(node, ast.ClassDef) else ():
        if not method.name.startswith("_") and ast.get_docstring(method):
            yield from python_entry(node.name, method, "###")


def python_page() -> Iterator[str]:
    trees = {path.stem: ast.parse(path.read_text()) for path in PACKAGE.glob("*.py")}

    def public(module: str) -> dict[str, Definition]:
        return {node.name: node for node in trees[module].body if isinstance(node, Definition) and node.name[0] != "_"}

    yield from ("# Python calls", ast.get_docstring(trees["__init__"]) or "")
    imports = [node for node in trees["__init__"].body if isinstance(node, ast.ImportFrom)]
    nodes = [public(str(line.module))[name.name] for line in imports for name in line.names if not name.asname]
    for node in sorted(nodes, key=lambda node: (isinstance(node, ast.ClassDef), node.name)):
        yield from python_entry("ritz", node)
    for node in public("sklearn").values():
        yield from python_entry("ritz.sklearn", node)


def pages(build: Path) -> dict[str, str]:
    commands = subprocess.run([build / "ritz", "manual", "--markdown"], capture_output=True, text=True, check=True)
    parts = {
        "commands.md": [commands.stdout.strip()],
        "c.md": list(itertools.chain(["# C calls"], c_header("ritz.h"), c_header("ritz_mpi.h"))),
        "python.md": list(python_page()),
    }
    return {name: "\n\n".join(paragraphs) + "\n\n" + NOTICE for name, paragraphs in parts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--into", type=Path, default=ROOT / "docs" / "reference")
    options = parser.parse_args()
    for name, text in pages(options.build.resolve()).items():
        (options.into / name).write_text(text)


if __name__ == "__main__":
    main()
