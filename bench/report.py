"""The results as Markdown tables, and as files."""

from collections.abc import Callable

from bench import results as files
from bench.measure import Row


def _table(rows: list[Row], column: Callable[[Row], str], cell: Callable[[Row], str]) -> str:
    """One line for each case."""
    columns = list(dict.fromkeys(map(column, rows)))
    lines = [["Case", *columns], ["---"] + ["---:"] * len(columns)]
    for case in dict.fromkeys(row["case"] for row in rows):
        cells = {column(row): cell(row) for row in rows if row["case"] == case}
        lines.append([case, *(cells.get(name, "") for name in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _speedups(rows: list[Row]) -> list[str]:
    def speedup(row: Row) -> str:
        return f"{row['speedup']:.2f}"

    tables = []
    for dtype in dict.fromkeys(row["dtype"] for row in rows if row["tokens"]):
        chosen = [row for row in rows if row["tokens"] and row["dtype"] == dtype]
        tables += [f"{dtype}, by tokens:", _table(chosen, lambda row: str(row["tokens"]), speedup)]
    if awkward := [row for row in rows if not row["tokens"]]:
        tables += ["Awkward shapes:", _table(awkward, lambda row: row["dtype"], speedup)]
    return tables


def _roof(rows: list[Row]) -> list[str]:
    def share(row: Row) -> str:
        return f"{row['roof_share']:.0%} ({row['bytes'] / row['us']['ours'] / 1e3:.0f} GB/s)"

    def growth(row: Row) -> str:
        kib = [row[key] // 1024 for key in ("extra_bytes_at_tenth", "extra_bytes")]
        return f"{row['growth']:.2f}; {kib[0]} to {kib[1]} KiB"

    return [
        f"## Share of the roof at {rows[0]['tokens']} tokens, output given",
        _table(rows, lambda row: row["dtype"], share),
        "## At ten times the tokens: ratio of time per element; extra memory",
        _table(rows, lambda row: row["dtype"], growth),
    ]


def describe(machine: Row) -> str:
    return "Measured on {cpu}, {threads} threads, {vector_isa}, PyTorch {torch}".format(**machine)


def markdown(results: Row) -> str:
    blocks = [describe(results["machine"])]
    if rows := results.get("peers"):
        blocks += ["## Speed-up over the faster peer, huge pages for all", *_speedups(rows)]
    if rows := results.get("peers_stock"):
        blocks += ["## Speed-up over the faster peer, with its stock allocator", *_speedups(rows)]
    if rows := results.get("roof"):
        blocks += _roof(rows)
    return "\n\n".join(blocks) + "\n"


def _line(row: Row) -> Row:
    line = {"Case": row["case"], "Type": row["dtype"], "Tokens": row["tokens"]}
    if "speedup" in row:
        return line | {"Speed-up": row["speedup"]}
    rate = row["bytes"] / row["us"]["ours"] / 1e3
    return line | {"Of the roof %": 100 * row["roof_share"], "GB/s": rate}


def save(results: Row) -> None:
    for part in results.keys() & {"peers", "peers_stock", "roof"}:
        peers = dict.fromkeys(peer for row in results[part] for peer in row.get("ratios", []))
        source = describe(results["machine"]) + (f"; against {', '.join(peers)}" if peers else "")
        files.save(f"cpu-{part.replace('_', '-')}", 3, map(_line, results[part]), source)
