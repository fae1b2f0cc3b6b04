"""The results as Markdown, as a file, and as a chart."""

import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bench import results as files

Results = dict[str, Any]
METRICS = {
    "first_token_s": ("Time to first token", "s"),
    "decode_tokens_per_s": ("Decode rate", "tokens/s"),
    "output_token_s": ("Time per output token", "s"),
    "output_tokens_per_s": ("Throughput", "output tokens/s"),
}


def _heading(results: Results) -> str:
    return (
        "{model}, {weights} weights, {dtype}, {tokens}-token prompts\n"
        "Measured on {device_name}, PyTorch {torch}, {engine}"
    ).format(**results)


def _change(change: Results) -> str:
    verdict = ", includes zero" if change["low"] <= 0 <= change["high"] else ""
    return "{mean:+.1%} ({low:+.1%} to {high:+.1%}{verdict})".format(**change, verdict=verdict)


def _shares(run: Results) -> list[str]:
    if rest := run.get("outside_products"):
        change = rest["patched_s"] / rest["stock_s"] - 1
        return [
            f"In one profile, all but the matrix products and attention takes {rest['share']:.1%} "
            f"of the stock time to first token. The plug-in changes that part by {change:+.1%}."
        ]
    lines = [
        f"The fusable modules take {run[key]['share']:.1%} of the stock time {span}. "
        f"Patching changes their time by {_change(run[key]['change'])}."
        for key, span in [("fusable", "to first token"), ("fusable_in_decoding", "in decoding")]
    ]
    if peaks := run["peak_bytes"]:
        stock, patched = (peaks[name] / 2**20 for name in ("stock", "patched"))
        lines.append(f"Activations peak at {stock:.0f} MiB stock, and {patched:.0f} patched.")
    return lines


def markdown(results: Results) -> str:
    lines = [_heading(results)]
    for run in results["runs"]:
        lines += [f"\n## {run['prompts']} at once\n", *_shares(run)]
        lines += [
            "",
            "| | Pair | Medians | Change, and its 95% interval | Outliers | Without them |",
            "| --- " * 6 + "|",
        ]
        for row in run["comparisons"]:
            metric, pair = row["metric"], (row["new"], row["old"])
            new, old = (statistics.median(run["samples"][metric][name]) for name in pair)
            title, unit = METRICS[metric]
            cells = [
                *(title, " against ".join(pair), f"{new:.4g}, {old:.4g} {unit}"),
                _change(row["outliers_kept"]),
                f"{len(row['outliers'])} of {len(row['changes'])}",
                _change(row["outliers_dropped"]),
            ]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _changes(run: Results) -> Iterator[tuple[str, str, Results]]:
    """What is measured, against which variant, and the change that fusedops makes."""
    for row in run["comparisons"]:
        if row["new"] == "patched":
            yield METRICS[row["metric"]][0], row["old"], row["outliers_kept"]
    if rest := run.get("outside_products"):
        yield "Time outside products", "stock", {"mean": rest["patched_s"] / rest["stock_s"] - 1}
    if "fusable" in run:
        yield "Time in fused modules", "stock", run["fusable"]["change"]
    if peaks := run.get("peak_bytes"):
        yield "Peak of activations", "stock", {"mean": peaks["patched"] / peaks["stock"] - 1}


def save(results: Results) -> None:
    columns = {"mean": "Change %", "low": "Low %", "high": "High %"}
    lines = [
        {
            **{"Engine": results["engine"], "Model": Path(results["model"]).name},
            **{"Type": results["dtype"], "Pages": "huge" if results["huge_pages"] else "default"},
            **{"Prompts": run["prompts"], "Tokens": results["tokens"]},
            **{"Measure": measure, "Against": against},
            **{column: 100 * change[key] for key, column in columns.items() if key in change},
            "Pairs": change.get("pairs"),
        }
        for run in results["runs"]
        for measure, against, change in _changes(run)
    ]
    source = "Measured on {device_name}, PyTorch {torch}, {weights} weights".format(**results)
    files.save("model", 8, lines, source)


def draw(results: Results, path: Path) -> None:
    metrics = results["runs"][0]["samples"]
    figure = Figure(figsize=(5 * len(metrics), 3.6), layout="constrained")
    for axes, metric in zip(figure.subplots(1, len(metrics)), metrics, strict=True):
        title, unit = METRICS[metric]
        rows = {
            f"{run['prompts']} at once,\nagainst {row['old']}": row
            for run in results["runs"]
            for row in run["comparisons"]
            if row["metric"] == metric and row["new"] == "patched"
        }
        for place, row in enumerate(rows.values()):
            for i, change in enumerate(row["changes"]):
                x = place - 0.3 + 0.4 * i / len(row["changes"])
                axes.plot(x, change, "x" if i in row["outliers"] else ".", color="tab:blue")
            mean, low, high = (row["outliers_kept"][key] for key in ("mean", "low", "high"))
            axes.errorbar(place + 0.2, mean, [[mean - low], [high - mean]], fmt="ko", capsize=4)
            axes.annotate(f"  {mean:+.1%}", (place + 0.2, mean), va="center", fontsize=8)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set_xticks(range(len(rows)), list(rows), fontsize=8)
        axes.set_xlim(-0.5, len(rows) - 0.3)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        better = "lower" if unit == "s" else "higher"
        axes.set_title(f"{title}: change by fusedops ({better} is better)", fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("A dot is a pair, a cross an outlier, and a bar the 95% interval", fontsize=8)
    figure.suptitle(_heading(results), fontsize=9)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fusedops"}):
        figure.savefig(path, metadata={"Date": None})
