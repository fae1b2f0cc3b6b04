"""The chips that an operator can be built for."""

from dataclasses import dataclass

from ascsim._errors import BuildError


@dataclass(frozen=True)
class Chip:
    name: str
    arch: int
    socs: tuple[str, ...]  # The configurations that suit it, its own first.


CHIPS = (
    *(Chip(f"910b{n}", 2201, ("ascend910b", "ascend910_93")) for n in range(1, 5)),
    Chip("910_93", 2201, ("ascend910_93", "ascend910b")),
    *(Chip(name, 3510, ("ascend950", "ascend910_95")) for name in ("950pr", "950dt")),
)


def chip_named(name: str) -> Chip:
    plain = name.strip().lower().removeprefix("ascend")
    plain = {"910b": "910b3", "950": "950pr"}.get(plain, plain)
    for chip in CHIPS:
        if chip.name == plain:
            return chip
    raise BuildError(f"chip is '{name}'; expected one of {', '.join(c.name for c in CHIPS)}")
