"""The chips that an operator can be built for."""

from dataclasses import dataclass

from ascsim._errors import ArgumentError


@dataclass(frozen=True)
class Chip:
    name: str
    arch: int
    socs: tuple[str, ...]  # The configurations that suit it, its own first.
    short_name: str  # As CANN's platform files have it.
    vector_cores: int
    ub_bytes: int
    l2_bytes: int


def _chip_910b(name: str, cores: int, l2_mebibytes: int = 192) -> Chip:
    socs = ("ascend910b", "ascend910_93")
    return Chip(name, 2201, socs, "Ascend910B", cores, 192 << 10, l2_mebibytes << 20)


CHIPS = (
    _chip_910b("910b1", 48),
    _chip_910b("910b2", 48),
    _chip_910b("910b3", 40),
    _chip_910b("910b4", 40, 96),
    Chip("910_93", 2201, ("ascend910_93", "ascend910b"), "Ascend910_93", 48, 192 << 10, 192 << 20),
    *(
        Chip(name, 3510, ("ascend950", "ascend910_95"), "Ascend950", 64, 248 << 10, 128 << 20)
        for name in ("950pr", "950dt")
    ),
)


def chip_named(name: str) -> Chip:
    plain = name.strip().lower().removeprefix("ascend")
    plain = {"910b": "910b3", "950": "950pr", "a2": "910b3", "a3": "910_93"}.get(plain, plain)
    for chip in CHIPS:
        if chip.name == plain:
            return chip
    raise ArgumentError(f"chip is '{name}'; expected one of {', '.join(c.name for c in CHIPS)}")
