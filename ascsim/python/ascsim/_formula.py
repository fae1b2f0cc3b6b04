"""The user's formula: finding it in a file, calling it, and comparing a result with it."""

import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from inspect import Parameter
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from ascsim._arrays import Array, is_float
from ascsim._call import Call
from ascsim._chips import Chip
from ascsim._definition import snake_case
from ascsim._errors import ArgumentError
from ascsim._result import Result, finding_about_output

Formula = Callable[..., Any]


def formula_in(path: Path, operator: str) -> Formula:
    if not path.is_file():
        raise ArgumentError(f"there is no file {path}")
    sys.path.append(str(path.absolute().parent))  # It may import the files beside it.
    try:
        names = _users_code(lambda: runpy.run_path(str(path), run_name="formula"), str(path))
    finally:
        sys.path.remove(str(path.absolute().parent))
    functions = {
        n: f
        for n, f in names.items()
        if inspect.isfunction(f) and f.__module__ == "formula" and n[0] != "_"
    }
    stem = snake_case(operator)
    # CANN's own golden.py files name theirs in __golden__.
    for name in (
        "formula",
        *names.get("__golden__", {}).get("kernel", {}).values(),
        stem,
        f"{stem}_golden",
        "golden",
    ):
        if callable(names.get(name)):
            return names[name]  # type: ignore[no-any-return]
    if len(functions) != 1:
        raise ArgumentError(f"{path} has no function called formula")
    return functions.popitem()[1]


def compare(
    result: Result, formula: Formula, call: Call, chip: Chip, rtol: float | None, atol: float | None
) -> None:
    """Adds a finding for each output that differs."""
    in_order, keywords = _arguments(formula, call, chip, result)
    returned = _users_code(lambda: formula(*in_order, **keywords), "the formula")
    for name, expected in _by_name(returned, call).items():
        actual = result.outputs.get(
            name, call.as_given(name, False, call.inputs[name]) if name in call.inputs else None
        )
        if name in result.untouched:  # Its NaNs would equal the formula's.
            result.findings.append(
                finding_about_output("mismatch", "error", f"{name} was not written")
            )
            continue
        pairs = [(actual, expected)]
        if isinstance(actual, list):
            if len(actual) != len(expected):
                raise ArgumentError(
                    f"the formula gives {len(expected)} arrays for {name}, which has {len(actual)}"
                )
            pairs = list(zip(actual, expected, strict=True))
        for ours, theirs in pairs:
            for problem in _differences(name, np.asarray(ours), np.asarray(theirs), rtol, atol):
                result.findings.append(finding_about_output("mismatch", "error", problem))
        result.compared += (name,)


def _users_code(code: Callable[[], Any], who: str) -> Any:
    try:
        return code()
    except (Exception, SystemExit) as error:
        raise ArgumentError(
            f"{who} raised {type(error).__name__}: {error}", traceback.format_exc()
        ) from error


def _arguments(
    formula: Formula, call: Call, chip: Chip, result: Result
) -> tuple[list[Any], dict[str, Any]]:
    """By name. A parameter with another name takes the input in its position."""
    known = {
        name: call.as_given(name, False, [array.copy() for array in arrays])
        for name, arrays in call.inputs.items()
    }
    inputs = dict(known)
    known |= call.attributes
    parameters = {} if isinstance(formula, np.ufunc) else inspect.signature(formula).parameters
    first = next((parameter.kind for parameter in parameters.values()), None)
    if isinstance(formula, np.ufunc) or first in (
        Parameter.POSITIONAL_ONLY,
        Parameter.VAR_POSITIONAL,
    ):
        return [value for value in inputs.values() if value is not None], {}
    keywords: dict[str, Any] = inputs if first is Parameter.VAR_KEYWORD else {}
    for position, (name, parameter) in enumerate(parameters.items()):
        there = list(known)[position] if position < len(call.inputs) else None
        if parameter.kind is parameter.VAR_KEYWORD:
            types = [
                np.asarray(value[0] if isinstance(value, list) else value).dtype.name
                for value in result.outputs.values()
            ]
            keywords = {
                "short_soc_version": chip.short_name,
                "output_dtypes": types,
                **call.attributes,
                **keywords,
            }
        elif name in known:
            keywords[name] = known[name]
        elif parameter.default is parameter.empty and there and there not in parameters:
            keywords[name] = known[there]
        elif (
            parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL
        ):
            raise ArgumentError(f"the formula takes '{name}'; the operator has {', '.join(known)}")
    return [], keywords


def _by_name(returned: Any, call: Call) -> dict[str, Any]:
    names = list(call.outputs)
    if not isinstance(returned, Mapping):
        is_one_list = len(names) == 1 and call.definition.tensors[True, names[0]].presence == "list"
        values = returned if isinstance(returned, tuple | list) and not is_one_list else [returned]
        if len(values) > len(names):
            raise ArgumentError(f"the formula gives {len(values)} values for {', '.join(names)}")
        returned = dict(zip(names, values, strict=False))
    if unknown := [name for name in returned if name not in names and name not in call.inputs]:
        raise ArgumentError(f"the formula gives '{unknown[0]}'; the outputs are {', '.join(names)}")
    if not (given := {name: value for name, value in returned.items() if value is not None}):
        raise ArgumentError("the formula returns nothing")
    return given


def _differences(
    name: str, actual: Array, expected: Array, rtol: float | None, atol: float | None
) -> Iterator[str]:
    if actual.squeeze().shape != expected.squeeze().shape:
        yield (
            f"{name} has the shape {list(actual.shape)}, "
            f"and the formula gives {list(expected.shape)}"
        )
        return
    expected = expected.reshape(actual.shape)
    if is_float(actual.dtype) or atol:
        wrong, limit = _beyond_tolerance(
            actual, expected, rtol if is_float(actual.dtype) else 0, atol
        )
    else:
        wrong, limit = actual != expected, ""
    if np.any(wrong):
        first = tuple(int(i) for i in np.argwhere(wrong)[0])
        yield (
            f"{np.count_nonzero(wrong)} of the {actual.size} elements of {name} "
            f"differ from the formula{limit}; "
            f"the first, at {list(first)}, is {actual[first]} and not {expected[first]}"
        )


def _beyond_tolerance(
    actual: Array, expected: Array, rtol: float | None, atol: float | None
) -> tuple[Array, str]:
    wide = np.complex128 if actual.dtype.kind == "c" else np.float64
    ours, theirs = actual.astype(wide), expected.astype(wide)
    with np.errstate(all="ignore"):
        # What overflows the output's type is right as an infinity.
        rounded = theirs.astype(actual.dtype).astype(wide) if is_float(actual.dtype) else theirs
        if rtol is None:
            rtol = max(2 * float(ml_dtypes.finfo(actual.dtype).eps), 2.0**-15)
        if atol is None:  # Sums cancel, so an element near zero has the error of a typical one.
            sizes = np.abs(theirs[np.isfinite(theirs) & (theirs != 0)])
            # The median may be a mask's huge value. For normal data the other is near to it.
            atol = rtol * float(min(np.quantile(sizes, [0.5, 0.05]) * [1, 16])) if sizes.size else 0
        close = np.isclose(ours, theirs, rtol, atol, equal_nan=True) | (ours == rounded)
    return ~close, f" by more than rtol={rtol:.2g} and atol={atol:.2g}"
