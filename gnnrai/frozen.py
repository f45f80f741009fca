"""The base of every validated value."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from gnnrai.errors import UserError

_DEMANDS = {
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "less than {lt:g}",
    "less_than_equal": "at most {le:g}",
    "literal_error": "{expected}",
    "finite_number": "a number",
    "float_parsing": "a number",
    "float_type": "a number",
    "int_from_float": "a whole number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}
"""What a value must be, by pydantic's name for the fault."""


class Frozen(BaseModel):
    """A validated, immutable and serialisable value."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Build the value, explaining a bad field in plain words."""
        try:
            return cls(**values)
        except ValidationError as error:
            problems = " ".join(map(_in_plain_words, error.errors()))
            raise UserError(f"A setting is not valid. {problems}") from None


def _in_plain_words(problem: Mapping[str, Any]) -> str:
    names = [part for part in problem["loc"] if isinstance(part, str)]
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"]).rstrip(".")
        return f"{reason[:1].upper()}{reason[1:]}."
    name = names[-1] if names else "it"
    if problem["type"] == "extra_forbidden":
        return f"There is no setting called {name}."
    subject = name.replace("_", " ").capitalize()
    if problem["type"] == "missing":
        return f"{subject} must be given."
    demand = _DEMANDS.get(problem["type"])
    if demand:
        return f"{subject} must be {demand.format(**problem.get('ctx', {}))}, not {problem['input']}."
    return f"{subject} cannot be {problem['input']}."
