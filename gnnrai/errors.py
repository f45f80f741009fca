"""Errors that the pages and the command line show as a plain message."""

import errno
import re
from collections.abc import Iterable, Sequence


class UserError(Exception):
    """Something the user can put right. The message names the cause and the fix."""


class DamagedError(UserError):
    """A stored run, cohort or prior has lost a file, or a part of one."""


def some(items: Iterable[object], limit: int = 5) -> str:
    """List the first few items for a message, counting the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def listed(names: Sequence[str]) -> str:
    """All of them: "A, B and C"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def as_typed(value: str) -> str:
    """An option's value, with the quotes that it needs in a shell."""
    return value if re.fullmatch(r"[\w=.:+-]+", value) else f'"{value}"'


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def in_plain_words(error: UserError | OSError | MemoryError) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or use fewer workers, samples or genes."
    if not isinstance(error, OSError) or not error.errno:
        return str(error)
    place = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Earlier work is intact. Empty the bin or free other space, then try again or resume."
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return f"A folder is read-only, or you lack permission to use it{place}. Earlier work is intact."
    return f"{error.strerror}{place}."


def out_of_memory(error: Exception) -> bool:
    """Torch reports a full memory as a RuntimeError, which on a CPU has no class of its own."""
    return isinstance(error, MemoryError) or bool(re.search("out of memory|DefaultCPUAllocator|bad_alloc", str(error)))
