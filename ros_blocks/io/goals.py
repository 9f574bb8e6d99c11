"""Goals from JSON, and to it."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pydantic

from ros_blocks.io import goal_schema as schema
from ros_blocks.io.files import naming, read_json
from ros_blocks.world import arrangements, places, values
from ros_blocks.world.errors import InputError
from ros_blocks.world.goal import Condition, Goal, Slot, Structure
from ros_blocks.world.plan import Refusal, Status
from ros_blocks.world.pose import vector
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.zone import Zone

_SIDES = {"left": (0, 1), "right": (0, -1), "behind": (1, 0), "front": (-1, 0)}
_PAST = dict(zip(("left_of", "right_of", "behind", "in_front_of"), _SIDES.values(), strict=True))
_FLAGS = {"on_table": places.OnTable, "apart": places.Apart, "removed": places.Removed}
_TWO_SIZES, _SIZED_BY_LIST = ("wall", "grid"), ("tower", "row", "ring")
_MODELS = schema.Goal, schema.Condition, schema.Structure, schema.Slot
_KEYS = {key for model in _MODELS for key in model.model_fields}


def read_goal(path: str | os.PathLike[str], scene: Scene) -> Goal:
    with naming(path):
        return parse_goal(read_json(Path(path)), scene)


def parse_goal(data: Any, scene: Scene) -> Goal:
    """Raises InputError if it is malformed, and Refusal if a name fits no one block of `scene`."""
    values.check_format(values.record(data, "the goal"), schema.GOAL_FORMAT, "the goal")
    try:
        given = schema.Goal.model_validate(data)
    except pydantic.ValidationError as error:
        raise InputError(_explained(error)) from error
    if not given.model_fields_set - {"format", "keep", "tolerance"}:
        raise InputError("the goal asks for nothing; give conditions or structures")
    keep = tuple(block.id for name in given.keep for block in _every(name, scene))
    goal = Goal(keep=keep, tolerance=given.tolerance)
    for row, condition in enumerate(given.conditions):
        with naming(f"conditions[{row}]"):
            goal &= Goal(tuple(_conditions(condition, scene)))
    for row, structure in enumerate(given.structures):
        with naming(f"structures[{row}]"):
            goal &= _structure(structure, scene)
    in_use = [b for b in scene.blocks if not scene.is_spare(b) and b.id not in keep]
    if given.swap:
        goal &= arrangements.swap(scene, *(_the(name, scene) for name in given.swap))
    if given.take_apart == "all":
        goal &= arrangements.take_apart(in_use)
    elif given.take_apart:
        goal &= arrangements.take_apart(b for name in given.take_apart for b in _every(name, scene))
    return goal & arrangements.groups(in_use, given.groups) if given.groups else goal


def _explained(error: pydantic.ValidationError) -> str:
    # Of a union's errors, the deepest is about the form that was meant.
    worst = max(error.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
    *path, last = worst["loc"] or ("",)
    if worst["type"] == "extra_forbidden":
        (nearest,) = difflib.get_close_matches(str(last), _KEYS, 1, 0)
        why = f"{values.shown(last)} is no key here; the nearest is {nearest}"
    else:
        path.append(last)
        why = (
            worst["msg"]
            .removeprefix("Value error, ")
            .replace("Input", "it")
            .replace("Field", "it is")
        )
        why += f", not {values.shown(worst['input'])}" * why.startswith("it should")
    steps = (f"[{one}]" if isinstance(one, int) else f".{one}" * (one in _KEYS) for one in path)
    return f"{''.join(steps).lstrip('.') or 'the goal'}: {why}"


def _every(name: int | str, scene: Scene) -> list[Block]:
    """By label, spare blocks are meant only if no other fits."""
    labelled = [b for b in scene.blocks if isinstance(name, str) and b.answers_to(name)]
    in_use = [block for block in labelled if not scene.is_spare(block)]
    if not (found := in_use or labelled or [b for b in scene.blocks if str(b.id) == str(name)]):
        raise Refusal(Status.NOT_FOUND, f"No block {values.shown(name)} is in view.")
    return found


def _the(name: int | str, scene: Scene) -> Block:
    block, *others = found = _every(name, scene)
    if others:
        ids = ", ".join(str(one.id) for one in found[:12])
        why = f"{len(found)} blocks fit {values.shown(name)}. Give an id: {ids}."
        raise Refusal(Status.AMBIGUOUS, why)
    return block


def _conditions(given: schema.Condition, scene: Scene) -> Iterator[Condition]:
    def ids(names: Any) -> tuple[int, ...]:
        listed = names if isinstance(names, list | tuple) else [names]
        return tuple(dict.fromkeys(_the(name, scene).id for name in listed))

    block, wanted = _the(given.block, scene), list[places.Place]()
    if given.at is not None:
        wanted.append(places.At(position=vector([*list(given.at), block.size / 2][:3])))
    if given.on is not None:
        wanted.append(places.On(ids(given.on)))
    if given.between is not None:
        wanted.append(places.Between(ids(given.between)))
    if given.beside is not None:
        sides = (_SIDES[given.side],) if given.side else places.ANY_SIDE
        wanted.append(places.Beside(ids(given.beside), sides, (given.gap or 0, given.gap or 0)))
    elif given.side or given.gap is not None:
        raise InputError("side and gap need beside")
    if any(given.offset) and not wanted:
        raise InputError("offset needs on, beside or between")
    if given.within:
        wanted.append(places.Within(zone=Zone.from_json(given.within, "within")))
    for key, side in _PAST.items():
        if getattr(given, key) is not None:
            wanted.append(places.Past(ids(getattr(given, key)), side=side))
    wanted += [kind() for key, kind in _FLAGS.items() if getattr(given, key)]
    if not wanted and given.yaw is None:
        raise InputError("it gives no place, such as on or at")
    for place in wanted or [places.At(position=block.position)]:
        is_stated = isinstance(place, places.Beside) and given.gap is not None
        exact = is_stated or isinstance(place, places.At)
        offset = (0, 0) if isinstance(place, places.Area) else given.offset
        yield Condition(block.id, place, offset, given.yaw, exact=exact, restores=given.restores)


def _structure(given: schema.Structure, scene: Scene) -> Goal:
    forms = [one for one in (given.shape, given.layers, given.slots) if one is not None]
    if len(forms) != 1:
        raise InputError("give one of shape, layers and slots")
    if not given.shape and (given.size or given.of is not None):
        raise InputError("size and of need shape")
    site = given.model_dump(include={"position", "yaw", "gap"})
    if given.among is not None:
        site["among"] = tuple(block.id for name in given.among for block in _every(name, scene))
    if given.slots:
        slots = (arrangements.slot_of(slot.at, slot.of, slot.size) for slot in given.slots)
        return Goal(structures=(Structure(tuple(slots), **site),))
    if not given.shape:
        return arrangements.layers(given.layers or (), given.legend, **site)
    sizes = [given.size] if isinstance(given.size, int) else given.size or []
    is_implied = given.shape == "cross" or (
        given.shape in _SIZED_BY_LIST and isinstance(given.of, list)
    )
    if len(sizes) != 1 + (given.shape in _TWO_SIZES) and (sizes or not is_implied):
        count = "two numbers" if given.shape in _TWO_SIZES else "one number"
        raise InputError(f"the size of a {given.shape} is {count}")
    goal: Goal = getattr(arrangements, given.shape)(*sizes, of=given.of, **site)
    return goal


def goal_json(goal: Goal) -> dict[str, Any]:
    """What `parse_goal` reads back as the same Goal."""
    return {
        "format": schema.GOAL_FORMAT,
        "conditions": list(map(_condition_json, goal.conditions)),
        "structures": [
            {key: value for key, value in vars(one).items() if value is not None}
            | {"slots": list(map(_slot_json, one.slots))}
            for one in goal.structures
        ],
        "keep": goal.keep,
        "tolerance": goal.tolerance,
    }


def _slot_json(slot: Slot) -> dict[str, Any]:
    of = slot.block if slot.block is not None else slot.label or None
    return {"at": slot.at, "of": of, "size": slot.size}


def _condition_json(condition: Condition) -> dict[str, Any]:
    fields = {key: getattr(condition, key) for key in ("block", "offset", "yaw", "restores")}
    match place := condition.place:
        case _ if condition.turn is not None:
            pass
        case places.On():
            return fields | {"on": place.anchors}
        case places.Between():
            return fields | {"between": place.anchors}
        case places.At():
            return fields | {"at": place.position}
        case places.Within() if not place.zone.yaw:
            return fields | {"within": place.zone.bounds}
        case places.Past() if place.side in _PAST.values():
            return fields | {key: place.anchors for key in _PAST if _PAST[key] == place.side}
        case places.Beside() if place.sides in (places.ANY_SIDE, *((s,) for s in _SIDES.values())):
            side = next((key for key in _SIDES if (_SIDES[key],) == place.sides), None)
            gap = {"gap": max(place.gap)} if condition.exact or any(place.gap) else {}
            return fields | {"beside": place.anchors[0], "side": side, **gap}
        case places.OnTable():
            return fields | {key: True for key, kind in _FLAGS.items() if type(place) is kind}
    raise InputError(f"a Goal's JSON cannot say {condition}")
