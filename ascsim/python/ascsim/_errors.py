class BuildError(Exception):
    """Its text is one line, which names the cause. `log` is all that the compiler said."""

    def __init__(self, cause: str, log: str = "") -> None:
        super().__init__(cause)
        self.log = log
