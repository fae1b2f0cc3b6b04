"""Counts our operators' calls in each worker, by the profiler, which also sees compiled code."""

from collections import Counter

import torch

from bench.model.serving_accuracy import answer


class Counting:
    """An extension of vLLM's worker."""

    def start_counting(self):
        self.counter = torch.profiler.profile()
        self.counter.start()

    def stop_counting(self):
        self.counter.stop()
        names = (event.name() for event in self.counter.profiler.kineto_results.events())
        return dict(Counter(name[10:] for name in names if name.startswith("fusedops::")))


def calls_for_two_tokens(llm):
    llm.collective_rpc("start_counting")
    answer(llm, [[5]], 2)
    return llm.collective_rpc("stop_counting")


def preemptions(llm):
    return sum(each.value for each in llm.get_metrics() if each.name == "vllm:num_preemptions")
