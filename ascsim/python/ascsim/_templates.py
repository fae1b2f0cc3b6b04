"""The instances of a kernel that is a template, from its ASCENDC_TPL lists."""

import ast
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ascsim._definition import Argument
from ascsim._errors import BuildError
from ascsim._types import BY_NUMBER, DTYPES

_LIST, _MIXED = 1, 2  # ASCENDC_TPL_UI_LIST and _MIX. The other form is ranges alone.
_NAMES = {"false": 0, "true": 1} | {f"C_{dtype.enumerator}": dtype.number for dtype in DTYPES}
_NAMES |= {"C_FORMAT_NCHW": 0, "C_FORMAT_NHWC": 1, "C_FORMAT_ND": 2, "C_FORMAT_FRACTAL_NZ": 29}


@dataclass(frozen=True)
class _Parameter:
    name: str
    kind: str  # Such as UINT, for ASCENDC_TPL_UINT_DECL.
    bits: int  # Of the tiling key.
    values: list[int]
    required: int | None  # What the tensor that it is tied to has.

    def code(self, value: int) -> int:
        if value not in self.values:
            raise BuildError(f"ASCENDC_TPL_SEL gives {self.name} the undeclared value {value}")
        return self.values.index(value) if self.kind == "UINT" else value

    def spelling(self, value: int) -> str:
        return BY_NUMBER[value].in_kernel if self.kind == "DATATYPE" else str(value)


def template_instances(code: str, arguments: Sequence[Argument]) -> dict[int, str]:
    """The template arguments for each tiling key. `code` is the kernel after preprocessing."""
    declared, selected = (_macro(code, name) for name in ("ARGS_DECL", "SEL"))
    if declared is None or selected is None:
        raise BuildError("the kernel is a template, but has no ASCENDC_TPL_ARGS_DECL and _SEL")
    parameters = [_parameter(call, arguments) for call in _calls(declared.args[1:])]
    instances = {}
    for selection in _calls(selected.args):
        chosen = {ast.unparse(c.args[0]): c for c in _calls(selection.args) if len(c.args) > 1}
        if missing := [p.name for p in parameters if p.name not in chosen]:
            raise BuildError(f"an ASCENDC_TPL_ARGS_SEL leaves out {missing[0]}")
        choices = [
            [v for v in _values(p.kind, chosen[p.name].args[1:]) if p.required in (None, v)]
            for p in parameters
        ]
        for values in itertools.product(*choices):
            pairs = list(zip(parameters, values, strict=True))
            key = 0
            for parameter, value in reversed(pairs):
                key = key << parameter.bits | parameter.code(value)
            instances[key] = ", ".join(parameter.spelling(value) for parameter, value in pairs)
    if not instances:
        raise BuildError("ASCENDC_TPL_SEL selects no instance for these types")
    return instances


def number(text: str) -> int:
    """The value of an integer expression in C++."""
    return _number(_expression(text))


def balanced(code: str, start: int) -> str:
    """From `start` to the parenthesis that closes the first one."""
    depth = 0
    for bracket in re.compile(r"[()]").finditer(code, start):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return code[start : bracket.end()]
    raise BuildError(f"a parenthesis is never closed after {code[start : start + 40]}")


def _macro(code: str, name: str) -> ast.Call | None:
    found = re.search(rf"\bASCENDC_TPL_{name}\s*\(", code)
    return _calls([_expression(balanced(code, found.start()))])[0] if found else None


def _expression(text: str) -> ast.expr:
    """These lists are Python's syntax too, but for suffixes and scopes."""
    plain = re.sub(r"\b(\d+|0[xX][\da-fA-F]+)[uUlL]+\b", r"\1", text).replace("::", ".")
    plain = re.sub(r"[,;](\s*,)*", ",", plain)
    try:
        return ast.parse(f"({plain})", mode="eval").body
    except SyntaxError:
        raise BuildError(f"cannot read {' '.join(text.split())[:80]}") from None


def _calls(nodes: Sequence[ast.expr]) -> list[ast.Call]:
    return [node for node in nodes if isinstance(node, ast.Call)]


def _parameter(call: ast.Call, arguments: Sequence[Argument]) -> _Parameter:
    kind = ast.unparse(call.func).removeprefix("ASCENDC_TPL_").removesuffix("_DECL")
    name, *nodes = call.args
    bits = _number(nodes.pop(0)) if kind == "UINT" else 1 if kind == "BOOL" else 8
    required = None
    for tie in _calls(nodes):
        nodes.remove(tie)
        is_output = ast.unparse(tie.func) == "ASCENDC_TPL_OUTPUT"
        side = [argument for argument in arguments if argument.tensor.is_output == is_output]
        if (index := _number(tie.args[0])) >= len(side):
            raise BuildError(f"{ast.unparse(tie)} names a tensor that the operator lacks")
        required = side[index].format if kind == "FORMAT" else side[index].dtype.number
    return _Parameter(ast.unparse(name), kind, bits, _values(kind, nodes), required)


def _values(kind: str, nodes: Sequence[ast.expr]) -> list[int]:
    if kind != "UINT":
        return [_number(node) for node in nodes]
    form, *values = (_number(node) for node in nodes if not _is_undefined(node))
    if form == _LIST:
        return values
    count, *values = values
    ranges = [range(values[2 * i], values[2 * i + 1] + 1) for i in range(count)]
    return [*itertools.chain(*ranges), *(values[2 * count :] if form == _MIXED else [])]


def _is_undefined(node: ast.expr) -> bool:
    """CANN passes over such a name in a list of numbers."""
    return isinstance(node, ast.Name) and node.id not in _NAMES


def _number(node: ast.expr) -> int:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.Name(name) if name in _NAMES:
            return _NAMES[name]
        case ast.BinOp(left, ast.Add(), right):
            return _number(left) + _number(right)
        case ast.BinOp(left, ast.Mult(), right):
            return _number(left) * _number(right)
    raise BuildError(f"{ast.unparse(node)} is a tiling key, so it must be a number or a macro")
