"""A hook of MkDocs: the site gets a copy of each file outside docs/ that a page links to."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[1]
OUTSIDE = ("examples/**/*.*", "include/*.h", "CHANGELOG.md", "CONTRIBUTING.md")


def on_files(files: Any, config: Any) -> None:
    for path in (path for pattern in OUTSIDE for path in ROOT.glob(pattern)):
        files.append(File.generated(config, str(path.relative_to(ROOT)), abs_src_path=str(path)))


def on_page_markdown(markdown: str, **_: Any) -> str:
    return re.sub(r"(?<=\]\()(docs/|\.\./(?=(\.\./)?(examples/|include/|CHANGELOG|CONTRIBUTING)))", "", markdown)
