"""That the manual's examples run, its links lead somewhere, and its charts show its results."""

import re
from pathlib import Path

import pytest
import transformers

from bench import chart, results

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md")])
CODE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def pages(chosen):
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


def examples(page):
    return [code for language, code in CODE.findall(page.read_text()) if language == "python"]


def prose(page):
    return CODE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def stand_in(name):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    config = transformers.AutoConfig.for_model("smollm3" if "SmolLM3" in name else "llama", **sizes)
    return transformers.AutoModelForCausalLM.from_config(config)


@pages(list(filter(examples, PAGES)))
def test_the_examples_run(page, monkeypatch, tmp_path):
    """In order, as a reader would type them. A tiny model spares the download."""
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", stand_in)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.chdir(ROOT)
    names = {}
    for code in examples(page):
        exec(compile(code, page.name, "exec"), names)


@pages(PAGES)
def test_the_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken


@pages([ROOT / "README.md", ROOT / "README.zh-CN.md"])
def test_a_readme_leads_to_every_page(page):
    assert [each.name for each in DOCS.glob("*.md") if each.name not in prose(page)] == []


def test_the_charts_show_the_results(tmp_path):
    """`make charts` draws them again."""
    chart.draw_all(DOCS / "results", tmp_path)
    for name in chart.CHARTS:
        fresh, kept = (folder / f"{name}.svg" for folder in (tmp_path, DOCS / "charts"))
        labels = [re.findall(r">([^<]*)</text>", each.read_text()) for each in (fresh, kept)]
        assert len(labels[0]) > 10
        assert labels[0] == labels[1]


def test_a_run_replaces_only_its_own_rows(tmp_path, monkeypatch):
    monkeypatch.setenv("FUSEDOPS_RESULTS", str(tmp_path))
    results.save(
        "table", 1, [{"Case": "a, b", "Ratio": 1.2345}, {"Case": "c", "Ratio": 2.0}], "one"
    )
    results.save("table", 1, [{"Case": "c", "Ratio": 1234.4}], "two")
    assert results.load(tmp_path / "table.csv") == [
        {"Case": "a, b", "Ratio": "1.23", "Source": "one"},
        {"Case": "c", "Ratio": "1234", "Source": "two"},
    ]
