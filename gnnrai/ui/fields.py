"""Form fields whose answers last for the whole visit.

A field shows its guess until the visitor answers it, and their answer from then on. Streamlit's `persist_state` keeps
a widget's value while it is off the page, but cannot tell an answer from a guess, and forgets an answer that is
missing from the options for a moment. So the answers are recorded here as well.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

T = TypeVar("T")
Number = TypeVar("Number", int, float)


@dataclass
class _Field:
    shown: Any = None
    answer: Any = None
    answered: bool = False
    key: str = field(default_factory=lambda: uuid4().hex)


class Form:
    """A group of fields, each known by its label. Further arguments of a method go to Streamlit's widget."""

    def __init__(self, *path: str) -> None:
        self.path = path
        self._memory: dict[tuple[str, ...], Any] = st.session_state.setdefault("forms", {})

    def part(self, *names: str) -> "Form":
        """A group within this one, which has answers of its own."""
        return Form(*self.path, *names)

    def keep(self, name: str, first_value: T) -> T:
        """An object that lasts as long as this form's answers do."""
        return self._memory.setdefault((*self.path, name), first_value)

    def forget(self, label: str) -> None:
        """Put one field back to its guess."""
        self._memory.pop((*self.path, label), None)

    def clear(self) -> None:
        """Forget everything in this form and its parts."""
        for path in list(self._memory):
            if path[: len(self.path)] == self.path:
                self._memory.pop(path, None)

    def _answer(self, label: str, guess: T, fits: Callable[[Any], bool] = lambda _: True) -> T:
        state = self.keep(label, _Field())
        return state.answer if state.answered and fits(state.answer) else guess

    def _draw(self, widget: Callable[..., Any], label: str, start: Any, /, **arguments: Any) -> Any:
        state = self.keep(label, _Field())
        if start != state.shown:
            # The browser takes a starting value only from a widget that is new to it.
            state.key = uuid4().hex
            state.shown = start
        value = widget(label, key=state.key, persist_state="session", **arguments)
        if value != start:
            state.shown = value
            state.answer = value
            state.answered = True
        return value

    def select(self, label: str, options: Iterable[T], guess: T | None = None, **extra: Any) -> T:
        """One of the options: at first the guess, or else the first of them."""
        offered = list(options)
        start = self._answer(label, guess if guess in offered else offered[0], offered.__contains__)
        return self._draw(st.selectbox, label, start, options=offered, index=offered.index(start), **extra)

    def select_or_type(self, label: str, options: Sequence[str], **extra: Any) -> str:
        """One of the options, at first the first of them, or any other text."""
        start = self._answer(label, options[0])
        offered = list(dict.fromkeys([*options, start]))
        index = offered.index(start)
        return self._draw(st.selectbox, label, start, options=offered, index=index, accept_new_options=True, **extra)

    def optional(
        self,
        label: str,
        options: Iterable[str],
        guess: str | None = None,
        nothing: str = "None",
        title: Callable[[str], str] = str,
        **extra: Any,
    ) -> str | None:
        """One of the options, or None, which is offered as `nothing`. `title` says how an option is shown."""
        return (
            self.select(
                label, ["", *options], guess, format_func=lambda name: title(name) if name else f"({nothing})", **extra
            )
            or None
        )

    def several(self, label: str, options: Iterable[T], guess: Iterable[T] = (), **extra: Any) -> list[T]:
        offered = list(options)
        start = [value for value in self._answer(label, guess) if value in offered]
        return self._draw(st.multiselect, label, start, options=offered, default=start, **extra)

    def segments(self, label: str, options: Sequence[str], guess: str) -> str:
        """One of a few options, side by side and without a visible label."""
        start = self._answer(label, guess, options.__contains__)
        look = {"required": True, "label_visibility": "collapsed"}
        return self._draw(st.segmented_control, label, start, options=options, default=start, **look)

    def text(self, label: str, guess: str = "", **extra: Any) -> str:
        start = self._answer(label, guess)
        return self._draw(st.text_input, label, start, value=start, **extra).strip()

    def long_text(self, label: str, guess: str = "", **extra: Any) -> str:
        start = self._answer(label, guess)
        return self._draw(st.text_area, label, start, value=start, **extra)

    def number(self, label: str, guess: Number, **extra: Any) -> Number:
        start = self._answer(label, guess, lambda answer: answer >= extra.get("min_value", answer))
        return self._draw(st.number_input, label, start, value=start, **extra)

    def slider(self, label: str, low: Number, high: Number, guess: T, **extra: Any) -> T:
        """A number between `low` and `high`, or a range if the guess is a pair."""

        def fits(answer: Any) -> bool:
            ends = answer if isinstance(answer, tuple) else (answer,)
            return all(low <= end <= high for end in ends)

        start = self._answer(label, guess, fits)
        return self._draw(st.slider, label, start, min_value=low, max_value=high, value=start, **extra)

    def checkbox(self, label: str, guess: bool = False, **extra: Any) -> bool:
        start = self._answer(label, guess)
        return self._draw(st.checkbox, label, start, value=start, **extra)

    def toggle(self, label: str, **extra: Any) -> bool:
        start = self._answer(label, False)
        return self._draw(st.toggle, label, start, value=start, **extra)
