"""Every finding has a page, every page has a finding, and the index and `explain` follow the pages."""

import re
import sys

import pytest
from harness import ROOT
from test_doc_examples import examples_on

PAGES = {page.stem: page for page in sorted(ROOT.glob("docs/findings/*.md"))}
SOURCES = "\n".join(path.read_text() for top in ("src", "include") for path in (ROOT / top).rglob("*.?pp"))
RULES = "\n".join(path.read_text() for path in ROOT.glob("rules/*.toml"))
KERNELS = "\n".join(path.read_text() for path in ROOT.glob("kernels/*.*"))
INDEXER = ROOT / "scripts/index-findings.py"
CODE = r'"([a-z][a-z0-9]*(?:-[a-z0-9]+)+)"'


def emitted_codes(text):
    """The literals that start a Finding, are assigned to a `code`, or go to a function that takes one."""
    parameter = r"(?:[^(){};]*,)?[^(){};,]*(?:string|char)[^(){};,]* \w*(?:code|id|name)[,)]"
    takers = re.findall(rf"(\w+)(?: =\s*\[[^\]]*\])?\({parameter}[^;]*?(?:Finding|Severity)", text)
    patterns = [
        rf"{CODE},\s*[^,;]*[sS]everity",
        rf"(?:Finding|Diagnosis)(?: \w+)?\{{+\s*{CODE}",
        rf"code(?: =|\{{)\s*{CODE}",
        *(rf"\b{name}\(\s*(?:[\w.*>-]+,\s*)*{CODE}" for name in set(takers)),
    ]
    return {code for pattern in patterns for code in re.findall(pattern, text)}


# The code that goes into users' programs prints its findings itself.
EMITTED = (
    emitted_codes(SOURCES) | emitted_codes(RULES) | set(re.findall(r" \[([a-z]+(?:-[a-z]+)+)\]", KERNELS))
)


def test_codes_are_found_however_they_are_written():
    text = """Finding{"a-a", kind}; return {"b-b", Severity::note}; {.code = "c-c"}; has("not-one");
        void warn(Findings& out, std::string code) { out.push_back({code, Severity::note}); }
        warn(out, "d-d");"""
    assert emitted_codes(text) == {"a-a", "b-b", "c-c", "d-d"}


def test_every_code_has_a_page():
    assert EMITTED
    assert sorted(EMITTED - PAGES.keys()) == []


def test_every_page_is_for_a_code_that_is_emitted():
    assert [code for code in PAGES if code not in EMITTED and f'"{code}"' not in SOURCES + RULES] == []


@pytest.mark.parametrize("code", PAGES)
def test_the_example_shows_the_code(code):
    shown = [line for example in examples_on(PAGES[code]) for step in example.steps for line in step.expected]
    assert any(f"[{code}]" in line for line in shown)


def test_explain_prints_each_page(work):
    for code, page in PAGES.items():
        lines = [line for line in page.read_text().splitlines() if line and not line.startswith("<!--")]
        assert [line for line in work.safe("explain", code).stdout.splitlines() if line] == lines


def test_the_index_is_current(work):
    work.must(sys.executable, INDEXER, "--check")


def test_the_index_follows_the_pages(work):
    work.write("docs/findings/a-b.md", "# a-b\n\nOne | two\nlines.\n\nMore.\n")
    work.must(sys.executable, INDEXER, "docs")
    assert "| [a-b](findings/a-b.md) | One \\| two lines. |\n" in (work.path / "docs/findings.md").read_text()
    work.write("docs/findings/c-d.md", "# c-d\n\nNew.\n")
    assert "out of date" in work.run(sys.executable, INDEXER, "--check", "docs").stderr
    work.write("docs/findings/c-d.md", "# other\n\nNew.\n")
    assert "must start with '# c-d'" in work.run(sys.executable, INDEXER, "docs").stderr
