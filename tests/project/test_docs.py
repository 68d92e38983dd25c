"""The code in the docs compiles, and their links lead somewhere.

A C or C++ block is compiled alone, as a whole file. A comment just above or below it supplies what
the reader needn't see: <!-- before: CODE --> and <!-- after: CODE -->. A Python block that imports
u_trace is run, and later blocks of the page may include what it writes.
"""
import re
import sys

import pytest

from support import GENERATOR_DIR, ROOT, run

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"(?:<!-- before:(?P<before>(?:(?!-->).)*)-->\s*)?"
                   r"^ *```(?P<language>\w*)\n(?P<code>.*?)^ *```\n"
                   r"(?:\s*<!-- after:(?P<after>.*?)-->)?", re.MULTILINE | re.DOTALL)
COMPILERS = {"c": ["cc", "-xc", "-std=gnu11"], "cpp": ["c++", "-xc++", "-std=c++17"]}
FLAGS = ["-fsyntax-only", "-Wall", "-Werror", "-Wno-unused", "-D_GNU_SOURCE", "-I.",
         *(f"-I{ROOT / folder}" for folder in ("include", "include/mesa", "src", "cli",
                                               "examples/common"))]


def code_blocks(page):
    text = page.read_text()
    for block in BLOCK.finditer(text):
        language, code = block["language"], block["code"]
        if language in COMPILERS or (language == "python" and re.search(r"import.*u_trace|"
                                                                        r"u_trace import", code)):
            line = text.count("\n", 0, block.start("code")) + 1
            yield language, line, (block["before"] or "").strip(), code, block["after"] or ""


def page_id(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if any(code_blocks(page))], ids=page_id)
def test_code_compiles(page, tmp_path):
    for language, line, before, code, after in code_blocks(page):
        if language == "python":
            script = tmp_path / f"line_{line}.py"
            script.write_text(f"{before}\n{code}\n{after.strip()}\n")
            run([sys.executable, "-B", script, "-p", GENERATOR_DIR, "--out", "."],
                {"PYTHONPATH": GENERATOR_DIR}, cwd=tmp_path)
        else:
            run([*COMPILERS[language], *FLAGS, "-"], cwd=tmp_path,
                input=f'{before}\n#line {line} "{page}"\n{code}\n{after}\n')


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    assert [link for link in links if not leads_somewhere(page, link)] == []
