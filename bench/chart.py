"""Draws the manual's charts from its files of results."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill

import matplotlib
from matplotlib.figure import Figure

from bench.results import Line, load

Bar = tuple[str, str, str]
"""Its group, its series, and its height as the file gives it."""


@dataclass(frozen=True)
class Chart:
    results: str
    title: str
    bars: Callable[[Line], list[Bar]]
    par: float = 1


def _by_tokens(line: Line) -> list[Bar]:
    is_shown = line["Type"] == "bfloat16" and line["Tokens"]
    return [(line["Case"], f"Tokens: {line['Tokens']}", line["Speed-up"])] if is_shown else []


def _with_a_state(line: Line) -> list[Bar]:
    is_prompt = line["Sequences"] == "1" and line["Tokens"] != "1"
    work = f"Prompt of {line['Tokens']}" if is_prompt else f"Decoding {line['Sequences']}"
    peers = [line[peer] for peer in ("Transformers", "torch.compile", "vLLM", "ONNX Runtime")]
    return [(work, line["Operator"], min(filter(None, peers), key=float))]


def _of_a_model(line: Line) -> list[Bar]:
    if line["Measure"] != "Time to first token" or line["Tokens"] != "2048":
        return []
    group = "{Engine}, {Type}, {Prompts} x {Tokens} tokens, {Pages} pages".format(**line)
    return [(group, f"against {line['Against']}", f"{-float(line['Change %']):.0f}")]


def _of_the_roof(line: Line) -> list[Bar]:
    shares = {chip: line[f"{chip}: of the roof"].rstrip("%") for chip in ("910b3", "950pr")}
    is_shown = line["Tokens"] == "2048"
    return [(line["Case"], chip, f"{float(n):.0f}") for chip, n in shares.items() if is_shown]


def _of_others(line: Line) -> list[Bar]:
    is_shown = line["Launch"] == "cold" and line["Work"] in ("2048 tokens", "decoding 64")
    group = "{Project}: {Kernel}, {Work}".format(**line)
    return [(group, line["Chip"], line["Speed-up"])] if is_shown else []


CHARTS = {
    "cpu": Chart("cpu-peers", "Times as fast as the fastest peer, in bfloat16", _by_tokens),
    "layer": Chart("layer", "Times as fast as the fastest peer, in bfloat16", _with_a_state),
    "model": Chart("model", "Percent of the time to the first token that is saved", _of_a_model, 0),
    "ascend": Chart("ascend-roof", "Percent of the roof at 2048 tokens", _of_the_roof, 100),
    "ascend-others": Chart("ascend-others", "Times as fast as others' kernels", _of_others),
    "cuda": Chart("cuda", "Times as fast as the fastest Triton kernel, in bfloat16", _by_tokens),
}


def draw(title: str, bars: list[Bar], sources: list[str], path: Path, par: float = 1) -> None:
    groups, series = (list(dict.fromkeys(bar[i] for bar in bars)) for i in (0, 1))
    thickness = 0.8 / len(series)
    height = 1 + 0.16 * len(sources) + len(groups) * (0.1 + 0.13 * len(series))
    figure = Figure(figsize=(9, height), layout="constrained")
    axes = figure.subplots()
    for i, name in enumerate(series):
        chosen = [bar for bar in bars if bar[1] == name]
        places = [groups.index(group) - 0.4 + (i + 0.5) * thickness for group, *_ in chosen]
        colour = matplotlib.colormaps["Blues"](0.25 + 0.7 * (i + 1) / len(series))
        lengths = [float(text) for *_, text in chosen]
        drawn = axes.barh(places, lengths, thickness, label=name, color=colour)
        axes.bar_label(drawn, [text for *_, text in chosen], fontsize=7, padding=2)
    axes.axvline(par, color="black", linewidth=0.8)
    axes.set_yticks(range(len(groups)), groups, fontsize=9)
    axes.set_xticks([par], [f"{par:g}"])
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.set_title(title, fontsize=11)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("\n".join(fill(source, 150) for source in sources), fontsize=8)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fusedops"}):
        figure.savefig(path, metadata={"Date": None})


def draw_all(results: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, chart in CHARTS.items():
        lines = [line for line in load(results / f"{chart.results}.csv") if chart.bars(line)]
        bars = [bar for line in lines for bar in chart.bars(line)]
        sources = list(dict.fromkeys(line["Source"] for line in lines))
        draw(chart.title, bars, sources, folder / f"{name}.svg", chart.par)


if __name__ == "__main__":
    argparse.ArgumentParser(prog="python -m bench.chart", description=__doc__).parse_args()
    docs = Path(__file__).parents[1] / "docs"
    draw_all(docs / "results", docs / "charts")
