"""Between DTensors and a rank's own shards.

Placements alone do not say which elements a rank holds, once several axes of the mesh cut one axis
of a tensor. The rest is in the DTensor's spec, which ``from_local`` and ``redistribute`` drop.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Partial, Replicate
from torch.distributed.tensor._dtensor_spec import DTensorSpec, TensorMeta
from torch.distributed.tensor._redistribute import redistribute_local_tensor

from fusedops._dispatch.autograd import SHARDED_GRADIENTS
from fusedops._dispatch.library import bind
from fusedops._dispatch.out import by_copy


def is_shard(placement: Any) -> bool:
    return not (placement.is_replicate() or placement.is_partial())


def _is_strided(placement: Any) -> bool:
    """As flattening leaves it."""
    return hasattr(placement, "split_factor")


def is_irregular(tensor: DTensor) -> bool:
    """Whether its placements mean something else without its spec."""
    if any(map(_is_strided, tensor.placements)):
        return True
    return not DTensorSpec.is_default_device_order(tensor._spec.shard_order)


@dataclass(frozen=True)
class Layout:
    placements: Sequence[Any]
    """One for each axis of the mesh."""
    model: DTensor
    """Gives the mesh. If it is irregular, the shards are its own, on whole axes of the tensor."""

    def but(self, placements: Sequence[Any]) -> "Layout":
        return Layout(placements, self.model)

    def replicated(self) -> "Layout":
        return self.but([Replicate()] * len(self.placements))

    def summed_over(self, work: "Layout") -> "Layout":
        """With a sum pending wherever the work is shared and this is not."""
        pairs = zip(self.placements, work.placements, strict=True)
        return self.but([Partial() if is_shard(w) and not is_shard(p) else p for p, w in pairs])

    def spec(self, shape: torch.Size, dtype: torch.dtype) -> DTensorSpec:
        model, placements = self.model._spec, tuple(self.placements)
        order: dict[str, Any] = {}
        if is_irregular(self.model) and model.shard_order is not None:
            order["shard_order"] = tuple(
                entry._replace(tensor_dim=placement.dim)
                for entry in model.shard_order
                if is_shard(placement := placements[entry.mesh_dims[0]])
            )
        flag = "use_strided_shard_as_shard_order"  # Not in PyTorch 2.10.
        if hasattr(model, flag) and any(map(_is_strided, placements)):
            order[flag] = getattr(model, flag)
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return DTensorSpec(model.mesh, placements, TensorMeta(shape, strides, dtype), **order)


def local(tensor: Any, layout: Layout) -> Tensor:
    """This rank's shard. Ranks talk only if the tensor lies otherwise."""
    held, wanted = tensor._spec, layout.spec(tensor.shape, tensor.dtype)
    shard: Tensor = tensor._local_tensor
    if (held.placements, held.shard_order) == (wanted.placements, wanted.shard_order):
        return shard
    return redistribute_local_tensor(shard, held, wanted)


def whole(shard: Tensor, layout: Layout, shape: torch.Size) -> DTensor:
    return DTensor(shard, layout.spec(shape, shard.dtype), requires_grad=False)


def _viewable(gradient: DTensor) -> DTensor:
    """PyTorch cannot unflatten an axis that was cut twice. Its own operators gather this too."""
    if sum(map(_is_strided, gradient.placements)) < 2:
        return gradient
    return gradient.redistribute(placements=[Replicate()] * gradient.device_mesh.ndim)


# `local` and `whole`, where autograd may record. Each is the other's derivative.


class Local(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: DTensor, layout: Layout, of_gradient: Layout) -> Tensor:
        ctx.reverse = of_gradient, layout, tensor.shape
        return local(tensor, layout).detach()

    @staticmethod
    def backward(ctx: Any, *gradient: Tensor) -> Any:
        return Whole.apply(*gradient, *ctx.reverse), None, None


class Whole(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, shard: Tensor, layout: Layout, of_gradient: Layout, shape: torch.Size
    ) -> DTensor:
        ctx.reverse = of_gradient, layout
        return whole(shard.detach().contiguous(), layout, shape)

    @staticmethod
    def backward(ctx: Any, *gradient: Tensor) -> Any:
        return Local.apply(*gradient, *ctx.reverse), None, None, None


def with_whole_rows(tensor: DTensor) -> DTensor:
    """Not by ``redistribute``, whose second derivative is wrong in PyTorch 2.10."""
    held: tuple[Any, ...] = tensor.placements
    wanted = tuple(p if is_shard(p) and p.dim != tensor.ndim - 1 else Replicate() for p in held)
    if wanted == held:
        return tensor
    rows = Layout(wanted, tensor)
    gathered: DTensor = Whole.apply(Local.apply(tensor, rows, rows), rows, rows, tensor.shape)
    return gathered


def on_one_mesh(op: Any, tensors: Sequence[Tensor | None], implicit: bool = False) -> list[Any]:
    """As in PyTorch, a plain tensor counts as replicated if it is a scalar, or on request."""
    mesh = next((t.device_mesh for t in tensors if isinstance(t, DTensor)), None)
    implicit = implicit or DTensor._op_dispatcher._allow_implicit_replication

    def joined(tensor: Tensor | None) -> Tensor | None:
        if tensor is None or (isinstance(tensor, DTensor) and tensor.device_mesh == mesh):
            return tensor
        if isinstance(tensor, DTensor) or not (implicit or tensor.ndim == 0):
            raise RuntimeError(
                f"{op._opname}: got DTensors with plain tensors, or on two meshes; expected all to "
                "be DTensors on one mesh"
            )
        return DTensor.from_local(tensor, mesh)

    return list(map(joined, tensors))


def leaders_of(tensors: Sequence[DTensor]) -> Sequence[DTensor]:
    """Those whose shards the result may take. An irregular tensor's do not mix with another's."""
    return [tensor for tensor in tensors if is_irregular(tensor)][:1] or tensors


def register_sharding(operator: Any, results: Callable[..., Any], gradients: Any = None) -> None:
    """By handlers: PyTorch's tables cannot place a norm's statistics or count its groups over a
    whole mesh, and they gather an axis that is flattened or shorter than the mesh.
    """

    def allocating(_: type, op: Any, __: object, arguments: Any, options: Any) -> Any:
        tensors, named = bind(op, arguments, options)
        return results(op, *on_one_mesh(op, tensors), **named)

    def into(_: type, op: Any, __: object, arguments: Any, options: Any) -> Any:
        return by_copy(op, *arguments, **options)  # Which brings the result to where `out` lies.

    def backward(*arguments: Any) -> list[Any]:
        return [_viewable(g) if isinstance(g, DTensor) else g for g in gradients(*arguments)]

    torch.library.register_torch_dispatch(operator.default, DTensor, allocating)
    torch.library.register_torch_dispatch(operator.out, DTensor, into)
    if gradients is not None:
        SHARDED_GRADIENTS[operator.default] = backward
