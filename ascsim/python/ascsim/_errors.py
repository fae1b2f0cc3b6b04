class Error(Exception):
    """Its text is one line, which names the cause. `log` is what else there is to read."""

    def __init__(self, cause: str, log: str = "") -> None:
        super().__init__(cause)
        self.log = log


class ArgumentError(Error, ValueError):
    """The arguments do not fit the operator's definition, or cannot be read."""


class BuildError(Error):
    """The folder could not be built."""


class Refused(Error):
    """The operator's shape inference or tiling does not take these arguments."""


class Crashed(Error):
    """The operator's code crashed, or did not end in time."""
