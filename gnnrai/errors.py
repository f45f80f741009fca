"""The one exception that the pages and the command line show as a plain message."""

from collections.abc import Iterable


class UserError(Exception):
    """Something the user can put right. The message names the cause and the fix."""


def some(items: Iterable[object], limit: int = 5) -> str:
    """List the first few items for a message, counting the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest
