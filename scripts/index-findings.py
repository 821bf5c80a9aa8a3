#!/usr/bin/env python3
"""Writes docs/findings.md from the pages in docs/findings/. With --check, fails if it is out of date."""

import argparse
import sys
from pathlib import Path

INTRODUCTION = """# Findings

Each finding ends in its code. `safe-nvcc explain CODE` prints the code's page, and the `ignore` setting
turns it off, with its repair. `scripts/index-findings.py` writes this list from the pages.

| Code | Summary |
|---|---|
"""


def row_for(page: Path) -> str:
    """A page starts with its code as a heading, and then a paragraph that sums it up."""
    heading, _, rest = page.read_text(encoding="utf-8").partition("\n")
    summary = " ".join(rest.strip().partition("\n\n")[0].split()).replace("|", "\\|")
    if heading.strip() != f"# {page.stem}" or not summary or summary.startswith("#"):
        sys.exit(f"{page}: must start with '# {page.stem}' and a summary")
    return f"| [{page.stem}](findings/{page.name}) | {summary} |\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("docs", nargs="?", type=Path, default=Path(__file__).resolve().parent.parent / "docs")
    options = parser.parse_args()
    index = options.docs / "findings.md"
    pages = sorted((options.docs / "findings").glob("*.md"), key=lambda page: page.stem)
    text = INTRODUCTION + "".join(map(row_for, pages))
    if not options.check:
        index.write_text(text, encoding="utf-8")
    elif not index.exists() or index.read_text(encoding="utf-8") != text:
        sys.exit(f"{index} is out of date: run scripts/index-findings.py")


if __name__ == "__main__":
    main()
