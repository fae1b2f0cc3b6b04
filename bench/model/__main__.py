"""Times a model with and without fusedops, in Transformers or vLLM, in alternating pairs."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
import transformers

import fusedops
from bench.arguments import DTYPES, positive
from bench.machine import compiler_vector_isa, cpu_name
from bench.model import report, serving
from bench.model.engine import engine
from bench.model.race import fusable_shares, peak_memory, race
from bench.model.report import Results
from bench.model.variants import fused_wholly, load, twin, with_compiled, with_plain_convolution


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.model", description=__doc__)
    add = parser.add_argument
    add("model", help="a name on the hub, or a folder")
    add("--seeded", action="store_true", help="read only its config, and draw the weights")
    add("--engine", choices=["transformers", "vllm"], default="transformers")
    add("--device", choices=["cpu", "cuda", "npu"], default="cpu")
    add("--dtype", choices=DTYPES, default="bfloat16")
    add("--prompts", type=positive, nargs="+", default=[4, 1], help="how many at once; default 4 1")
    add("--tokens", type=positive, default=2048, help="in each prompt; default 2048")
    add("--new-tokens", type=positive, default=32, help="to decode in each pair; default 32")
    add("--pairs", type=int, default=16, help="default 16")
    add("--compile", action="store_true", help="also race the stock modules under torch.compile")
    add("--plain", action="store_true", help="also race a decoding convolution in plain PyTorch")
    add("--eager", action="store_true", help="keep vLLM from compiling the model")
    add("--json", type=Path, default="build/bench-model.json")
    add("--chart", type=Path, default="build/bench-model.svg", help="an .svg or .png file")
    arguments = parser.parse_args()
    if arguments.pairs < 2:
        parser.error("--pairs must be 2 or more")
    if arguments.chart.suffix not in (".svg", ".png"):
        parser.error("--chart must end in .svg or .png")
    if arguments.json.is_dir() or arguments.chart.is_dir():
        parser.error("--json and --chart must name files")
    if arguments.engine == "vllm":
        if arguments.compile or arguments.plain or arguments.device != "cpu":
            parser.error("--compile, --plain and --device are not for vLLM")
        if find_spec("vllm") is None:
            parser.error("vLLM is not installed; `make bench-vllm` installs it")
    elif arguments.eager:
        parser.error("--eager is for vLLM")
    if not (hasattr(torch, arguments.device) and getattr(torch, arguments.device).is_available()):
        parser.error(f"PyTorch finds no {arguments.device} device")
    return arguments


def describe(arguments: argparse.Namespace) -> Results:
    if arguments.device == "cpu":
        device = f"{cpu_name()}, {torch.get_num_threads()} threads"
    else:
        device = torch.get_device_module(arguments.device).get_device_name()
    software = f"Transformers {transformers.__version__}"
    if arguments.engine == "vllm":
        mode = "eager" if arguments.eager else "compiled"
        software = f"vLLM {import_module('vllm').__version__}, {mode}"
    return {
        "engine": software,
        **{key: getattr(arguments, key) for key in ("model", "dtype", "tokens", "new_tokens")},
        "time_kind": "measured",
        "huge_pages": os.environ.get("THP_MEM_ALLOC_ENABLE") == "1",
        "weights": "seeded" if arguments.seeded else "real",
        "device_name": device,
        **{package.__name__: package.__version__ for package in (torch, transformers, fusedops)},
    }


def _loaded(arguments: argparse.Namespace) -> Any:
    dtype, device = getattr(torch, arguments.dtype), torch.device(arguments.device)
    try:
        return load(arguments.model, dtype, device, arguments.seeded)
    except (OSError, ValueError) as error:
        sys.exit(f"Could not load {arguments.model}: {error}\nWith --seeded, a config is enough.")


def in_transformers(arguments: argparse.Namespace, results: Results) -> Iterator[Results]:
    stock = _loaded(arguments)
    models = {"stock": stock, "patched": twin(stock)}
    patched = fusedops.patch(models["patched"])
    print(patched, end="\n\n", flush=True)
    if not patched.fused:
        sys.exit("Nothing was fused, so there is nothing to compare.")
    results |= asdict(patched)
    names, is_cpu = fused_wholly(stock, patched.fused), arguments.device == "cpu"
    if arguments.plain:
        models["plain"] = with_plain_convolution(stock)
    if arguments.compile:
        if is_cpu:
            compiler_vector_isa()
        models["compiled"] = with_compiled(stock, names)

    vocabulary, generator = len(stock.get_input_embeddings().weight), torch.manual_seed(0)
    for count in arguments.prompts:
        prompts = torch.randint(vocabulary, (count, arguments.tokens), generator=generator)
        prompts = prompts.to(arguments.device)
        run = race(models, prompts, arguments.pairs, arguments.new_tokens)
        run |= fusable_shares(models, names, prompts, arguments.pairs)
        run["peak_bytes"] = peak_memory(models, prompts) if is_cpu else None
        yield {"prompts": count, **run}


def in_vllm(arguments: argparse.Namespace, results: Results) -> Iterator[Results]:
    """The plug-in runs as FUSEDOPS_VLLM says, or else as with 1."""
    results["switch"] = switch = os.environ.pop("FUSEDOPS_VLLM", "1")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.seeded:
            _loaded(arguments).save_pretrained(folder)
        start = partial(
            engine,
            model=folder if arguments.seeded else arguments.model,
            dtype=arguments.dtype,
            enforce_eager=arguments.eager,
            max_model_len=arguments.tokens + arguments.new_tokens + 8,
            max_num_seqs=max(arguments.prompts),
        )
        with start("0") as stock, start(switch) as patched:
            engines = {"stock": stock, "patched": patched}
            for count in arguments.prompts:
                shape = count, arguments.tokens
                run = serving.race(engines, shape, arguments.pairs, arguments.new_tokens)
                yield {"prompts": count, **run}


def main() -> None:
    arguments = parse_arguments()
    for path in (arguments.json, arguments.chart):
        path.parent.mkdir(parents=True, exist_ok=True)
    results: Results = describe(arguments) | {"runs": []}
    for run in (in_vllm if arguments.engine == "vllm" else in_transformers)(arguments, results):
        results["runs"].append(run)
        arguments.json.write_text(json.dumps(results, indent=1))
    print(report.markdown(results))
    report.save(results)
    report.draw(results, arguments.chart)
    print(f"\nWrote {arguments.json} and {arguments.chart}")


if __name__ == "__main__":
    main()
