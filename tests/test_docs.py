"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# The pages on the graph, the service and Spark are run by those features' own tests.
PAGES = ["README.md"] + [
    f"docs/{name}.md" for name in ("commands", "python", "reading", "mlxtend", "recommender")
]


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, cli, grocer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grocer.write_csv("orders.csv")
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    scope = {}
    for language, code in blocks:
        if language == "python":
            exec(code, scope)
            continue
        for words in (shlex.split(line, comments=True) for line in code.splitlines()):
            if words[:1] == ["alsobought"] and words[1] != "serve":
                done = cli(*words[1:])
                assert done.stdout.count("\n") > 1 or "-o" in words, words


def test_links():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]
                assert anchor in slugs, (page.name, target, anchor)
