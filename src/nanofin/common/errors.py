"""The one error that users are meant to see."""


class InputError(ValueError):
    """Input that cannot be used. The message says where, why, and what to do."""
