"""The signal that a reply cannot be read."""


class Unreadable(Exception):
    """The reply states no single answer. The message is the verdict's reason."""


class Unmarked(Unreadable):
    """The reply does not mark its answer, and is more than a bare value."""

    def __init__(self) -> None:
        super().__init__("the reply has no answer marker")


class SeveralUnits(Unreadable):
    """The amount may come to the key, although it does not show the key's figure."""

    REASON = "the amount is given in several units"

    def __init__(self) -> None:
        super().__init__(self.REASON)
