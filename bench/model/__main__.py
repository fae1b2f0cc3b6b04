"""Times a Hugging Face model with and without fusedops.patch, in alternating pairs."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

import torch
import transformers

import fusedops
from bench.arguments import DTYPES, positive
from bench.machine import compiler_vector_isa, cpu_name
from bench.model import report
from bench.model.race import fusable_shares, peak_memory, race
from bench.model.report import Results
from bench.model.variants import fused_wholly, load, twin, with_compiled, with_plain_convolution


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.model", description=__doc__)
    add = parser.add_argument
    add("model", help="a name on the hub, or a folder")
    add("--seeded", action="store_true", help="read only its config, and draw the weights")
    add("--device", choices=["cpu", "cuda", "npu"], default="cpu")
    add("--dtype", choices=DTYPES, default="bfloat16")
    add("--prompts", type=positive, nargs="+", default=[4, 1], help="how many at once; default 4 1")
    add("--tokens", type=positive, default=2048, help="in each prompt; default 2048")
    add("--new-tokens", type=positive, default=32, help="to decode in each pair; default 32")
    add("--pairs", type=int, default=16, help="default 16")
    add("--compile", action="store_true", help="also race the stock modules under torch.compile")
    add("--plain", action="store_true", help="also race a decoding convolution in plain PyTorch")
    add("--json", type=Path, default="build/bench-model.json")
    add("--chart", type=Path, default="build/bench-model.svg", help="an .svg or .png file")
    arguments = parser.parse_args()
    if arguments.pairs < 2:
        parser.error("--pairs must be 2 or more")
    if arguments.chart.suffix not in (".svg", ".png"):
        parser.error("--chart must end in .svg or .png")
    if arguments.json.is_dir() or arguments.chart.is_dir():
        parser.error("--json and --chart must name files")
    if not (hasattr(torch, arguments.device) and getattr(torch, arguments.device).is_available()):
        parser.error(f"PyTorch finds no {arguments.device} device")
    return arguments


def describe(arguments: argparse.Namespace) -> Results:
    if arguments.device == "cpu":
        device = f"{cpu_name()}, {torch.get_num_threads()} threads"
    else:
        device = torch.get_device_module(arguments.device).get_device_name()
    return {
        **{key: getattr(arguments, key) for key in ("model", "dtype", "tokens", "new_tokens")},
        "time_kind": "measured",
        "weights": "seeded" if arguments.seeded else "real",
        "device_name": device,
        **{package.__name__: package.__version__ for package in (torch, transformers, fusedops)},
    }


def main() -> None:
    arguments = parse_arguments()
    for path in (arguments.json, arguments.chart):
        path.parent.mkdir(parents=True, exist_ok=True)
    dtype, device = getattr(torch, arguments.dtype), torch.device(arguments.device)
    try:
        stock = load(arguments.model, dtype, device, arguments.seeded)
    except (OSError, ValueError) as error:
        sys.exit(f"Could not load {arguments.model}: {error}\nWith --seeded, a config is enough.")
    models = {"stock": stock, "patched": twin(stock)}
    patched = fusedops.patch(models["patched"])
    print(patched, end="\n\n", flush=True)
    if not patched.fused:
        sys.exit("Nothing was fused, so there is nothing to compare.")
    names = fused_wholly(stock, patched.fused)
    if arguments.plain:
        models["plain"] = with_plain_convolution(stock)
    if arguments.compile:
        if device.type == "cpu":
            compiler_vector_isa()
        models["compiled"] = with_compiled(stock, names)

    results: Results = describe(arguments) | asdict(patched) | {"runs": []}
    vocabulary, generator = len(stock.get_input_embeddings().weight), torch.manual_seed(0)
    for count in arguments.prompts:
        prompts = torch.randint(vocabulary, (count, arguments.tokens), generator=generator)
        prompts = prompts.to(device)
        run = race(models, prompts, arguments.pairs, arguments.new_tokens)
        run |= fusable_shares(models, names, prompts, arguments.pairs)
        run["peak_bytes"] = peak_memory(models, prompts) if device.type == "cpu" else None
        results["runs"].append({"prompts": count, **run})
        arguments.json.write_text(json.dumps(results, indent=1))
    print(report.markdown(results))
    report.draw(results, arguments.chart)
    print(f"\nWrote {arguments.json} and {arguments.chart}")


if __name__ == "__main__":
    main()
