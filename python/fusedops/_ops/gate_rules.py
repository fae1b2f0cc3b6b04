"""What the gates share: their shapes, their batching, and the two modes of their derivatives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from fusedops._dispatch.autograd import register_derivatives
from fusedops._dispatch.checks import check_kind
from fusedops._dispatch.library import MAX_RANK
from fusedops._dispatch.recording import may_record
from fusedops._dispatch.register import register
from fusedops._dispatch.slices import in_slices
from fusedops._dispatch.vmap import batch_first, one_by_one
from fusedops._dispatch.widen import widen_pair


def broadcast_pair(op: Any, a: Tensor, b: Tensor) -> torch.Size:
    """Checks a gate's two inputs, and returns the shape of the result."""
    for argument, tensor in zip(op._schema.arguments, (a, b), strict=False):
        check_kind(op._opname, argument.name, tensor, a)
    return torch.Size(torch.broadcast_shapes(a.shape, b.shape))


def check_gate(op: Any, a: Tensor, b: Tensor, **options: Any) -> torch.Size:
    GATES[op.overloadpacket].check(**options)
    return broadcast_pair(op, a, b)


def _batched(op: Any, info: Any, axes: Any, *arguments: Any) -> tuple[Tensor, int]:
    batches = list(map(batch_first, arguments[:2], axes))
    rank = max(batch.ndim for batch in batches)
    if rank > MAX_RANK:
        return one_by_one(op, info.batch_size, axes, *arguments), 0
    aligned = (b.unflatten(0, [b.shape[0]] + [1] * (rank - b.ndim)) for b in batches)
    return op(*aligned, *arguments[2:]), 0


def times_slope(v: Tensor, z: Tensor, gate: str, recorded: bool) -> Any:
    """``v`` times the gate's derivative at ``z``."""
    if gate == "silu" and not recorded:  # It has no derivative of its own.
        return torch.ops.aten.silu_backward.default(v, z)
    rising, falling = torch.sigmoid(z), torch.sigmoid(-z)  # 1 - rising would cancel.
    if gate == "sigmoid":
        return v * (rising * falling)
    # With no "1 +": PyTorch 2.10 adds a scalar to a Partial DTensor once per rank.
    return v * (rising + z * rising * falling)


@dataclass
class Gate:
    """An operator at its inputs. Both modes are made of ``by_first`` and ``by_second``."""

    linear_input: ClassVar[int | None] = None
    """An input that the result is linear in."""

    widened_types: ClassVar[Sequence[Sequence[torch.dtype]]] = (), ()
    """For each input, those in which its gradient would overflow on the way, or round too often."""

    a: Tensor
    b: Tensor
    recorded: bool = True
    """Whether a derivative may be differentiated in turn."""

    @staticmethod
    def check(**options: Any) -> None:
        """Refuses options as the kernels do, for a call without data."""

    def by_first(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        """``v`` times the result's derivative by ``a``."""
        raise NotImplementedError

    def by_second(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        raise NotImplementedError

    def gradients(self, needed: Sequence[bool], dy: Tensor | None) -> list[Tensor | None]:
        operands = dy, self.a, self.b
        self.recorded = may_record(*operands)

        def gradient(index: int, dy: Tensor) -> Any:
            by, tensor = ((self.by_first, self.a), (self.by_second, self.b))[index]
            is_wide = self.recorded or dy.dtype in self.widened_types[index]
            if tensor.shape == dy.shape and not is_wide:
                return by(dy, self.a, self.b)
            # Terms that are summed are not rounded first.
            return in_slices(lambda *parts: [by(*map(Tensor.float, parts))], operands, [tensor])[0]

        return [gradient(i, dy) if needed[i] and dy is not None else None for i in range(2)]

    def tangents(self, da: Tensor | None, db: Tensor | None) -> Any:
        first, *rest = (
            by(v.float(), self.a.float(), self.b.float())
            for by, v in ((self.by_first, da), (self.by_second, db))
            if v is not None
        )
        return sum(rest, first).to(self.a.dtype)


GATES: dict[Any, type[Gate]] = {}


def derivatives_of(operator: Any) -> Callable[[type[Gate]], type[Gate]]:
    """Decorates a gate's own class, and so registers the operator."""

    def results(op: Any, a: Tensor, b: Tensor, **options: Any) -> list[Tensor]:
        return [a.new_empty(check_gate(op, a, b, **options))]

    def decorate(kind: type[Gate]) -> type[Gate]:
        register(operator, results=results, widen=widen_pair, batched=_batched)
        register_derivatives(operator.default, kind)
        GATES[operator] = kind
        return kind

    return decorate
