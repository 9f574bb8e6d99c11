"""Declares a dataclass's fields with their limits, and has pydantic check what people type."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable
from dataclasses import Field, field, fields
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from ros_blocks.world import values
from ros_blocks.world.errors import InputError

_hints = cache(get_type_hints)


def declared(
    default: Any,
    meaning: str,
    limits: tuple[float, float, str] | None = None,
    *,
    counts: tuple[int, ...] = (),
    live: bool = False,
    then: Callable[[Any], Any] = lambda value: value,
) -> Any:
    """`limits` hold for each number, and end with its unit. `counts` are a list's lengths.

    `then` gives a checked value its usual form, and may raise ValueError.
    """
    facts = {"meaning": meaning, "limits": limits, "counts": counts, "live": live, "then": then}
    return field(default=default, metadata=facts)


def takes(owner: type, one: Field[Any]) -> str:
    """What the field may be, in words."""
    kind, limits = _hints(owner)[one.name], one.metadata["limits"]
    if get_origin(kind) is Literal:
        return " or ".join(get_args(kind))
    if kind == tuple[str, ...]:
        return "a list of texts"
    if not limits:
        return (
            "text"
            if kind is str
            else "a list of entries"
            if get_origin(kind) is tuple
            else "true or false"
        )
    counts = " or ".join(str(count) for count in one.metadata["counts"] if count)
    amount = f"{counts} numbers, each ".lstrip() if get_origin(kind) is tuple else ""
    return "{}{:g} to {:g} {}".format(amount, *limits).strip()


def check_names(owner: type, given: Iterable[str], noun: str) -> None:
    names = [one.name for one in fields(owner)]
    for name in given:
        if name not in names:
            (nearest,) = difflib.get_close_matches(name, names, 1, 0)
            raise InputError(f"{values.shown(name)} is no {noun}; the nearest is {nearest}")


def check_fields(instance: Any) -> None:
    """Converts each field in place, or raises InputError."""
    for one in fields(instance):
        if (value := getattr(instance, one.name)) is not one.default:
            object.__setattr__(instance, one.name, _checked(type(instance), one, value))


def _checked(owner: type, one: Field[Any], value: Any) -> Any:
    import pydantic

    try:
        checked = _adapter(owner, one).validate_python(value)
        if one.metadata["counts"] and len(checked) not in one.metadata["counts"]:
            raise ValueError(f"it must be {takes(owner, one)}, and has {len(checked)}")
        return one.metadata["then"](checked)
    except pydantic.ValidationError as errors:
        first = errors.errors()[0]
        if own := first.get("ctx", {}).get("error"):
            entry = "".join(f" entry {row + 1}" for row in first["loc"][:1] if isinstance(row, int))
            raise InputError(f"{one.name}{entry}: {own}") from errors
        if first["type"].endswith("than_equal") and one.metadata["limits"]:
            # This also knows of millimetres given for metres.
            values.within(first["input"], one.name, *one.metadata["limits"])
        wrong = values.shown(first["input"])
        raise InputError(f"{one.name} must be {takes(owner, one)}, not {wrong}") from errors
    except ValueError as error:
        raise InputError(f"{one.name}: {error}") from error


@cache
def _adapter(owner: type, one: Field[Any]) -> Any:
    from pydantic import BeforeValidator, Field, TypeAdapter

    kind = _hints(owner)[one.name]
    is_list = get_origin(kind) is tuple
    item = get_args(kind)[0] if is_list else kind
    if limits := one.metadata["limits"]:
        bounds = Field(ge=limits[0], le=limits[1])
        item = Annotated[item, bounds, BeforeValidator(lambda value: values.number(value, "it"))]
    elif hasattr(item, "from_json"):
        item = Annotated[Any, BeforeValidator(item.from_json)]
    else:
        item = Annotated[item, BeforeValidator(_text if item is str else _word)]
    # A ROS parameter is a flat list, though a file may give a list for each zone.
    flat = [BeforeValidator(_flattened)] if limits or kind == tuple[str, ...] else []
    return TypeAdapter(Annotated[(tuple[item, ...], *flat, Field())] if is_list else item)  # type: ignore[valid-type]


def _text(value: Any) -> str:
    return values.text(value, "it")


def _word(value: Any) -> str:
    return str(value).strip().lower().replace("-", "_")


def _flattened(value: Any) -> list[Any]:
    return [number for part in values.listed(value) for number in values.listed(part)]
