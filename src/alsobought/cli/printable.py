"""Keep users' text from driving the terminal."""

import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Show control characters as their escapes."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], str(text))
