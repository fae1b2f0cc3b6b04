"""Running the Ascend kernels on a simulated chip."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from fusedops._dispatch.library import ops


@dataclass(frozen=True)
class ModelledTime:
    """What the simulator expects a chip to take, in microseconds: modelled, not measured.

    Pipes overlap, and their times are means over the cores in use.

    Attributes:
        launch_us: Of an empty kernel on as many cores.
        bank_conflict_us: Part of ``vec_us``.
        bound: What the time depends on most: launch, latency, scalar, vector, mte2, mte3, l2 or
            hbm.
        start: cold, flushed or warm, as ``ASCSIM_START`` asks.
        median_error: How far the model was from real chips on tasks like this, as a share of
            their times.
        worst_error: The same, at worst.
        error_basis: Which tasks those were, such as "36 long tasks bound by hbm".
    """

    task_us: float = 0
    launch_us: float = 0
    vec_us: float = 0
    scalar_us: float = 0
    mte2_us: float = 0
    mte3_us: float = 0
    hbm_us: float = 0
    bank_conflict_us: float = 0
    bound: str = "launch"
    start: str = "cold"
    median_error: float = 0
    worst_error: float = 0
    error_basis: str = ""


@dataclass(frozen=True)
class Launch:
    """How a call ran on an Ascend chip.

    Attributes:
        blocks: The vector cores used; 0 if nothing was launched.
        tile_rows: The rows of the largest tile. With a state, they are tokens.
        tile_columns: Its columns. With fewer than a norm's group has, the group streamed.
        ub_bytes: The Unified Buffer used on each core.
        packed: Whether a tensor went through a dense copy, since the kernels cannot follow its
            strides.
        time: Of the kernel alone, without such a copy.
    """

    blocks: int
    tile_rows: int
    tile_columns: int
    ub_bytes: int
    packed: bool
    time: ModelledTime = field(default_factory=ModelledTime, compare=False)


# The caller's `with` blocks, by number. The kernels read it, and take the last that is still open.
_blocks = ContextVar[tuple[int, ...]]("fusedops.simulate", default=())


@contextmanager
def simulate(chip: str) -> Iterator[None]:
    """Sends calls on CPU tensors through that chip's kernels, in the simulator.

    It holds for this thread or asyncio task, and the tasks that it starts, until the block ends. A
    fault that the simulator finds raises ``RuntimeError``.

    Args:
        chip: ``910b1`` to ``910b4``, ``910_93``, ``950pr`` or ``950dt``. ``910b`` means ``910b3``,
            ``a3`` means ``910_93`` and ``950`` means ``950pr``. Letter case and a prefix of
            ``sim:`` or ``Ascend`` are ignored.
    """
    block = ops._open_simulation(str(chip), id(_blocks))
    try:
        _blocks.set((*_blocks.get(), block))
        yield
    finally:
        ops._close_simulation(block)
        # Generators can leave in any order, and from any context.
        _blocks.set(tuple(other for other in _blocks.get() if other != block))


def last_launch() -> Launch:
    """Describes this thread's latest call under ``simulate``. In a task, ask before awaiting."""
    blocks, rows, columns, ub_bytes, packed = ops._last_launch()
    return Launch(blocks, rows, columns, ub_bytes, packed, ModelledTime(*ops._last_time()))
