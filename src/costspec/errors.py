"""The exceptions that mean "your input", as opposed to a bug."""


class CostspecError(ValueError):
    """Base of every error that costspec raises on purpose. Each argument is one line."""

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


class InputError(CostspecError):
    """A file, array or option that cannot be used as given."""


class LockError(CostspecError):
    """The table or a data file differs from its lock."""
