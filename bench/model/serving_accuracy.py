"""Whether a seeded model is as accurate in vLLM with the plug-in as without."""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig

from bench.arguments import positive, print_row
from bench.model.accuracy import seeded_model
from bench.model.engine import Prompts, engine


@dataclass
class Answer:
    text: list[int]
    """The prompt, and then the new tokens."""
    best: list[dict[int, float]]
    """For each new token, the log-probabilities of the likeliest."""
    cached_tokens: int


def answer(llm: Any, prompts: Prompts, new_tokens: int) -> list[Answer]:
    from vllm import SamplingParams

    sampling = SamplingParams(max_tokens=new_tokens, temperature=0, ignore_eos=True, logprobs=20)
    requests = [{"prompt_token_ids": prompt} for prompt in prompts]
    return [
        Answer(
            [*request.prompt_token_ids, *output.token_ids],
            [{token: each.logprob for token, each in step.items()} for step in output.logprobs],
            request.num_cached_tokens,
        )
        for request in llm.generate(requests, sampling, use_tqdm=False)
        for output in request.outputs
    ]


@torch.no_grad()
def squared_error(truth: Any, given: Answer) -> Tensor:
    """The mean for each new token, against a Transformers model that reads the same text."""
    text, count = torch.tensor([given.text[:-1]]), len(given.best)
    exact = truth(text, use_cache=False, logits_to_keep=count).logits[0].log_softmax(-1)
    pairs = zip(exact, given.best, strict=True)
    return torch.stack(
        [(row[[*b]] - torch.tensor([*b.values()])).square().mean() for row, b in pairs]
    )


def _reload(llm: Any) -> None:
    llm.collective_rpc("reload_weights")
    llm.reset_prefix_cache()


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.model.serving_accuracy", description=__doc__)
    parser.add_argument("config", help="a name on the hub, or a folder")
    parser.add_argument("--eager", action="store_true", help="keep vLLM from compiling the model")
    for name, default in [("--tokens", 128), ("--new-tokens", 16), ("--seeds", 16)]:
        parser.add_argument(name, type=positive, default=default)
    arguments = parser.parse_args()
    config, length = AutoConfig.from_pretrained(arguments.config), arguments.tokens
    options = {"max_model_len": length + arguments.new_tokens, "max_num_seqs": 1}
    errors = []
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        options |= {"model": folder, "enforce_eager": arguments.eager}
        for seed in range(arguments.seeds):
            print(f"Seed {seed + 1} of {arguments.seeds}", file=sys.stderr)
            torch.manual_seed(seed)
            model = seeded_model(config, torch.bfloat16)
            model.save_pretrained(folder)
            if seed == 0:
                engines = [stack.enter_context(engine(s, **options)) for s in ("0", "all")]
            for each in engines:
                each.run(_reload)
            prompts = torch.randint(config.vocab_size, (1, length)).tolist()
            answers = [each.run(answer, prompts, arguments.new_tokens)[0] for each in engines]
            errors.append(torch.stack([squared_error(model.float(), a).mean() for a in answers]))
    stock, ours = torch.stack(errors).mean(0).sqrt().tolist()
    print(f"The RMS distance of the log-probabilities from float32's, over {len(errors)} seeds\n")
    print_row(["Stock", "With the plug-in", "Ratio"], is_heading=True)
    print_row([f"{stock:.3g}", f"{ours:.3g}", f"{ours / stock:.2f}"])


if __name__ == "__main__":
    main()
