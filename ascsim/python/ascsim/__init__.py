"""Runs, checks and times an Ascend C operator without a chip."""

from ascsim._errors import ArgumentError, BuildError, Crashed, Error, Refused
from ascsim._operator import Operator, load
from ascsim._result import Finding, Result, SeenError, Timing

__all__ = [
    "ArgumentError",
    "BuildError",
    "Crashed",
    "Error",
    "Finding",
    "Operator",
    "Refused",
    "Result",
    "SeenError",
    "Timing",
    "load",
]
