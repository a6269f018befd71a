"""Every Python example in the README and the docs runs. Those of one page share their variables."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from corpus_helpers import write
from embeddings_data import named, planted
from model_helpers import copy_model
from sinuhe.embeddings import write_vectors
from toy_corpus import toy_pairs
from web_helpers import served_model

ROOT = Path(__file__).parent.parent
MODEL, ADDRESS = "de-en", "http://127.0.0.1:5000"  # as the docs call them


def examples_in(text):
    """The code of each, after blank lines that make a traceback's line numbers those of the page."""
    return [
        "\n" * (block.map[0] + (block.type == "fence")) + block.content
        for block in MarkdownIt().parse(text)
        if block.type in ("fence", "code_block")
        if re.match(r"py(thon3?)?\b", block.info) or re.match(r"(from \S+ )?import \w", block.content)
    ]


PAGES = {
    str(path.relative_to(ROOT)): examples
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if (examples := examples_in(path.read_text("utf-8")))
}


def write_readers_files(folder):
    """The files that the examples take the reader to have."""
    for name, pairs in (("train", toy_pairs(300)), ("test", toy_pairs(30, seed=1))):
        for language, lines in zip(("de", "en"), zip(*pairs, strict=True), strict=True):
            write(folder / f"{name}.{language}", lines)
    for language, matrix in zip(("en", "de"), planted(), strict=True):
        write_vectors((folder / f"{language}.vec", named(language, matrix)))
    for name, rows in (("train", range(300)), ("test", range(300, 400))):
        write(folder / f"{name}.txt", [f"en{row} de{row}" for row in rows])


def test_examples_are_found_however_they_are_set():
    page = "```python\na\n```\n\n- List\n\n  ~~~py\n  b\n  ~~~\n\nText\n\n    import c\n\n```sh\nd\n```\n"
    assert [code.strip() for code in examples_in(page)] == ["a", "b", "import c"]
    assert {"README.md", "docs/python.md", "docs/language-model.md"} <= PAGES.keys()


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, toy_model, tmp_path, monkeypatch):
    examples, variables = PAGES[page], {"__name__": "__main__"}
    write_readers_files(tmp_path)
    if not re.search(rf'train\(\s*"{MODEL}"', examples[0]):
        copy_model(toy_model, tmp_path / MODEL)
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        for code in examples:
            if ADDRESS in code:
                code = code.replace(ADDRESS, stack.enter_context(served_model(tmp_path / MODEL)))
            exec(compile(code, ROOT / page, "exec"), variables)
