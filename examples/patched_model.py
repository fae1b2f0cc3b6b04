"""Patches a real model, and shows that it is as accurate and that it runs on the Ascend kernels."""

import argparse
import copy
from pydoc_data.topics import topics
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

import fusedops

QUESTIONS = [
    "What is the capital of France?",
    "Translate 'good morning' into Spanish.",
    "Write a Python function that adds two numbers.",
    "Why is the sky blue?",
    "Write one sentence about the sea.",
]
CHIPS = ["910b3", "950pr"]


def answer(model: Any, prompt: Tensor, tokens: int) -> Tensor:
    """The prompt, and then the likeliest continuation."""
    mask = torch.ones_like(prompt)
    text: Tensor = model.generate(
        prompt, attention_mask=mask, max_new_tokens=tokens, do_sample=False
    )
    return text


def distance(model: Any, truth: Any, texts: list[Tensor]) -> float:
    """The root mean square of the difference in logits, over every position of the texts."""
    squares = [(model(text).logits - truth(text).logits).square().mean(-1) for text in texts]
    return float(torch.cat(squares, dim=1).mean().sqrt())


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a chat model or its folder"
    )
    name = parser.parse_args().model
    tokenizer = AutoTokenizer.from_pretrained(name)
    truth = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    stock = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    model = copy.deepcopy(stock)
    print(fusedops.patch(model))

    def ask(question: str, tokens: int) -> Tensor:
        chat: Any = tokenizer.apply_chat_template(
            [{"role": "user", "content": question}], add_generation_prompt=True, return_tensors="pt"
        )
        text = answer(model, chat["input_ids"], tokens)
        reply = tokenizer.decode(text[0, chat["input_ids"].shape[1] :], skip_special_tokens=True)
        print(f"  {question} {reply!r}")
        return text

    print("\nPatched, in bfloat16 on the CPU:")
    texts = [ask(question, 48) for question in QUESTIONS]
    # One text is a poor sample: its distance varies by a fifth with the luck of the rounding.
    passages = [
        tokenizer.encode(text[:2000], return_tensors="pt")[:, :128] for text in topics.values()
    ]
    print("\nDistance from the float32 model's logits:")
    for title, sample in [("chats above", texts), ("passages of Python's manual", passages)]:
        before, after = (distance(each, truth, sample) for each in (stock, model))
        print(f"  {len(sample)} {title}: stock {before:.3f}, patched {after:.3f}")

    for chip in CHIPS:
        print(f"\nOn a simulated {chip}, where any finding raises an error:")
        with fusedops.simulate(chip):
            ask(QUESTIONS[0], 16)


if __name__ == "__main__":
    main()
