"""The README's chart: speed-up over the faster peer, in the first type that was measured."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.measure import Row
from bench.report import describe


def draw(results: Row, path: Path) -> None:
    dtype = results["peers"][0]["dtype"]
    rows = [row for row in results["peers"] if row["dtype"] == dtype and row["tokens"]]
    cases = list(dict.fromkeys(row["case"] for row in rows))
    token_counts = sorted({row["tokens"] for row in rows})
    width = 0.84 / len(token_counts)

    figure = Figure(figsize=(11, 3.8), layout="constrained")
    axes = figure.subplots()
    for i, tokens in enumerate(token_counts):
        chosen = [row for row in rows if row["tokens"] == tokens]
        bars = axes.bar(
            [cases.index(row["case"]) - 0.42 + (i + 0.5) * width for row in chosen],
            [row["speedup"] for row in chosen],
            width,
            label=str(tokens),
            color=matplotlib.colormaps["Blues"](0.3 + 0.65 * (i + 1) / len(token_counts)),
        )
        axes.bar_label(bars, fmt="%.1f", fontsize=7)
    axes.axhline(1, color="black", linewidth=0.8)
    names = [case.replace(", ", ",\n").replace(" by ", "\nby ") for case in cases]
    axes.set_xticks(range(len(cases)), [name.replace("Gated ", "Gated\n") for name in names])
    axes.set_ylabel("times as fast")
    axes.set_title(
        f"fusedops against the faster of eager PyTorch and torch.compile, {dtype}\n"
        f"{describe(results['machine'])}; huge pages for all",
        fontsize=10,
    )
    axes.legend(title="tokens", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    axes.margins(x=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fusedops"}):
        figure.savefig(path, metadata={"Date": None})
