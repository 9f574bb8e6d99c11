"""Where a step puts blocks that it names: by a plain relation, a stated length or an angle."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.draft import Draft
from ros_blocks.grounding.piles import along, blocks_of, centre_of, way_of, xy
from ros_blocks.grounding.referents import Referents
from ros_blocks.grounding.several import Several, without
from ros_blocks.grounding.sites import CORNERS, amount_in
from ros_blocks.language.english import in_english
from ros_blocks.language.orders import INCOMPLETE, unclear
from ros_blocks.language.signatures import ANGLE, LENGTH, NUMBER, SET
from ros_blocks.language.terms import Term
from ros_blocks.world.failure import Cause
from ros_blocks.world.goal import Condition
from ros_blocks.world.places import (
    ANY_SIDE,
    At,
    AtADistance,
    Beside,
    Between,
    On,
    OnTable,
    Past,
    Place,
    Within,
)
from ros_blocks.world.plan import Move, Refusal
from ros_blocks.world.pose import vector
from ros_blocks.world.scene import Block
from ros_blocks.world.stand_ins import stand_in
from ros_blocks.world.support import SupportGraph
from ros_blocks.world.zone import Zone

SHIFTS = ("shift", "toward", "away")
_VAGUE_TURNS = {"little": math.radians(15), "lot": math.radians(45)}
# A shift of no stated length goes this many block lengths, or else to a free place near that.
_USUAL_SHIFT, _OTHER_SHARES = 2.0, (1, 1.25, 0.75, 1.5, 0.5, 2)


def turning(step: Term, referents: Referents) -> tuple[float | None, float | None]:
    """A Condition's yaw and turn."""
    yaw, turn = None, None
    for one in step.all("turn"):
        if one.symbol in ("square", "aligned"):
            yaw = referents.blocks(*one.parts)[-1].yaw if one.parts else 0.0
            continue
        (amount,) = one.parts
        if amount.symbol in (NUMBER, LENGTH):
            raise unclear('Say how far to turn it, as in "Turn red 30 degrees clockwise."')
        angle = amount.value if amount.symbol == ANGLE else _VAGUE_TURNS[amount.symbol]
        if one.symbol == "heading":
            yaw, turn = angle, 0.0
        else:
            turn = (turn or 0.0) + angle * (-1 if one.symbol == "cw" else 1)
    return yaw, turn


@dataclass(frozen=True)
class Moving:
    """One step's conditions. `past` holds the earlier moves, the latest last."""

    step: Term
    moved: Sequence[Block]
    draft: Draft
    referents: Referents
    past: Sequence[Move]

    def conditions(self) -> list[Condition]:
        step, moved = self.step, self.moved
        places = [place for place in step.all("place") if place.symbol not in SHIFTS]
        if not step.all("place", "turn"):
            raise unclear(INCOMPLETE)
        anchors = self._anchors(*places)
        if len(places) == len(step.all("place", "turn")) == 1 and (
            pile := self._restacked(places[0], anchors)
        ):
            return self._as_a_pile(pile, anchors)
        for block in set(moved) & set(anchors) if not step.has("was") else ():
            raise Refusal.because(Cause.CONTRADICTORY, block)
        if places[1:]:
            return self._in_all_of(places)
        if places and places[0].symbol in ("under", "below"):
            return self._beneath(anchors)
        if places and (area := self._area(places[0], anchors)):
            if step.has(*SHIFTS):
                raise unclear(f'It is unclear where "{in_english(step)}" leads.')
            yaw, turn = turning(step, self.referents)
            return [Condition(block.id, area, yaw=yaw, turn=turn) for block in moved]
        if places and moved[1:] and places[0].symbol != "was":
            return Several(step, moved, self.draft).conditions(places[0], anchors)
        return [self._condition(block, next(iter(places), None)) for block in moved]

    def _anchors(self, *places: Term) -> list[Block]:
        return self.referents.blocks(*(one for place in places for one in place.all(SET)))

    def _in_all_of(self, places: Sequence[Term]) -> list[Condition]:
        """Such as "left of blue and behind green": each side then holds at any distance."""
        conditions: list[Condition] = []
        for place in places:
            ids = tuple(anchor.id for anchor in self._anchors(place))
            area = self._area(place, self._anchors(place))
            if place.symbol == "side" and not place.all("spacing"):
                area = Past(ids, side=_side_of(place))
            if not area and (self.moved[1:] or any(c.commanded for c in conditions)):
                raise unclear("One block cannot go to two places. Name one.")
            conditions += [
                Condition(block.id, area) if area else self._condition(block, place)
                for block in self.moved
            ]
        return conditions

    def _restacked(self, place: Term, anchors: Sequence[Block]) -> list[Block]:
        """The tower from the bottom up, if blocks go in between two of it or change level in it."""
        towers = (t for t in self.referents.resolver.supports.towers if not choose.columns(t)[1:])
        tower = next((one for one in towers if anchors[1:] and set(anchors) <= set(one)), ())
        others = [block for block in tower if block not in self.moved]
        levels = sorted(others.index(block) for block in anchors if block in others)
        is_its_own = len(anchors) == len(tower) > len(others) > 0
        if place.symbol == "between" and len(anchors) == len(levels) == 2:
            level = levels[1]
        elif place.symbol in ("on", "under") and is_its_own:
            level = len(others) * (place.symbol == "on")
        else:
            return []
        return [*others[:level], *self.moved, *others[level:]]

    def _as_a_pile(self, pile: Sequence[Block], anchors: Sequence[Block]) -> list[Condition]:
        places = [OnTable(), *(On((block.id,)) for block in pile[:-1])]
        named = {*self.moved, *anchors}
        return [
            Condition(block.id, place, restores=block not in named)
            for block, place in zip(pile, places, strict=True)
        ]

    def _beneath(self, anchors: Sequence[Block]) -> list[Condition]:
        """The block goes in where the other stands in a pile, and else the other comes to it."""
        upper, *others = anchors
        if self.moved[1:] or len(choose.columns(anchors)) > 1:
            raise unclear('Name one block to go under another, as in "Put red under blue."')
        lower, supports = self.moved[0], SupportGraph(self.draft.blocks)
        base = [block.id for block in supports.beneath(upper) if block != lower]
        pairs = zip(others, anchors, strict=False)
        conditions = [Condition(above.id, On((below.id,))) for above, below in pairs]
        conditions += [Condition(lower.id, On(tuple(base)))] * bool(
            base and self.step.symbol == "put"
        )
        return [*conditions, Condition(upper.id, On((lower.id,)))]

    def _area(self, place: Term, anchors: Sequence[Block]) -> Place | None:
        ids, size, count = tuple(b.id for b in anchors), self.moved[0].length, len(self.moved)
        depth, width = (side / 2 for side in self.draft.scene.extent())
        match place.symbol:
            case "table":
                return OnTable()
            case "half":
                way = way_of(way.symbol for way in place.parts)
                bounds = (_half(depth, way.real, size), _half(width, way.imag, size))
                return Within(zone=Zone.of(*bounds[0], *bounds[1]))
            case "far":
                corners = (complex(depth * c.real, width * c.imag) for c in CORNERS)
                farthest = max(min(abs(corner - xy(b)) for b in anchors) for corner in corners)
                return AtADistance(ids, least=0.6 * farthest)
            case "side" if count > 1 and not place.all("spacing"):
                return Past(ids, side=_side_of(place))
            case "near" | "beside" if count > 1 or place.symbol == "near":
                reach = (size + anchors[0].length) / 2 + size * (1 + 0.35 * math.sqrt(count))
                return AtADistance(ids, most=reach)
        return None

    def _condition(self, block: Block, place: Term | None) -> Condition:
        where = self._place(block, place) if place else At(position=block.position)
        start = complex(*where.position[:2]) if isinstance(where, At) else xy(block)
        shift = sum((self._shift(block, start, one) for one in self.step.all(*SHIFTS)), 0j)
        amounts = [part for one in self.step.all("place") for part in one.walk()]
        is_stated = any(
            one.symbol in (LENGTH, NUMBER) for one in amounts if not _is_counted(one, amounts)
        )
        exact, offset = is_stated or not self.step.all("place"), (shift.real, shift.imag)
        if isinstance(where, At):
            shifted = replace(block, position=vector(np.add(where.position, (*offset, 0))))
            where = At(position=SupportGraph(self.draft.scene.blocks).lowered(shifted).position)
            offset = 0, 0
        yaw, turn = turning(self.step, self.referents)
        return Condition(block.id, where, offset, yaw, turn, exact, self.step.symbol == "put")

    def _shift(self, block: Block, start: complex, shift: Term) -> complex:
        way, usual = way_of(way.symbol for way in shift.all("way")), _USUAL_SHIFT * block.width
        if shift.has(SET):
            anchor = self._anchors(shift)
            way = (centre_of(anchor) - start) * (1 if shift.symbol == "toward" else -1)
            room = abs(way) - 0.75 * (block.length + anchor[0].length)
            usual = min(abs(way) / 2, max(room, 0)) if shift.symbol == "toward" else usual
        if not abs(way) > 1e-9:
            raise unclear('Say which way: left, right, "towards me" or "away from me".')
        step = way / abs(way) * amount_in(shift, block.width, usual)
        if shift.has(LENGTH, NUMBER) or self.moved[1:] or len(self.step.all("place")) > 1:
            return step
        others = without(self.draft, [block])
        free = (k for k in _OTHER_SHARES if others.is_free(start + k * step, block.length))
        return next(free, 1) * step

    def _place(self, block: Block, place: Term) -> Place:
        anchors = self._anchors(place)
        tops = [column[-1] for column in choose.columns(anchors)]
        ids, on_the_table = tuple(top.id for top in tops), block.size / 2
        match place.symbol:
            case "on" | "above" | "across":
                is_one_whole = len(self.referents.piles(*place.parts)) == 1
                if len(tops) > 2 or (tops[1:] and is_one_whole):
                    highest = choose.by_middle(choose.by_height([(top,) for top in tops])[0])[0]
                    ids = tuple(top.id for top in blocks_of(highest))
                return On(ids)
            case "between" if len(tops) == 2:
                return Between(ids)
            case "side" | "beside" | "ends" | "around":
                return self._beside(block, place, tops)
            case "centre":
                return At(position=(0, 0, on_the_table))
            case "edge" | "corner" | "corners":
                return At(position=vector([*self._at_the_edge(block, place), on_the_table]))
            case "there" | "was":
                return At(position=self._remembered(block, place, anchors))
        raise unclear(f'It is unclear where "{in_english(place)}" is. Say it as in "left of blue".')

    def _beside(self, block: Block, place: Term, anchors: Sequence[Block]) -> Beside:
        sides = (_side_of(place),) if place.all("way") else ANY_SIDE
        way = complex(*sides[0]) if place.all("way") else xy(block) - centre_of(anchors)
        if place.symbol == "ends" and anchors[1:]:
            spans = (xy(a) - xy(b) for a in anchors for b in anchors)
            way = max(spans, key=lambda span: (round(abs(span), 4), -span.imag))
            sides = (max(ANY_SIDE, key=lambda side: along(complex(*side), way)),)
        way, middle = way / (abs(way) or 1), centre_of(anchors)
        anchor = max(
            anchors, key=lambda b: (round(along(xy(b), way) / b.size), -abs(xy(b) - middle))
        )
        for thing in self.draft.scene.objects:
            if thing.id == anchor.id:
                anchor = stand_in(thing, (1, 1) if sides[1:] else sides[0])
        gaps, contact = [0.0, 0.0], (block.width + anchor.width) / 2
        for spacing in place.all("spacing"):
            gap = amount_in(spacing, block.width) - contact * (spacing.symbol == "steps")
            if amount_in(spacing, block.width) < 0:
                raise unclear(
                    'A gap cannot be less than nothing. Say it as in "2 cm left of blue".'
                )
            own = way_of(way.symbol for way in spacing.all("way")) or 1 + 1j
            gaps = [gap if own.real else gaps[0], gap if own.imag else gaps[1]]
        return Beside((anchor.id,), sides, (gaps[0], gaps[1]), by_centres=place.has("steps"))

    def _at_the_edge(self, block: Block, place: Term) -> np.ndarray:
        inset = np.array(self.draft.scene.extent()) / 2 - block.length
        way = way_of(way.symbol for way in place.parts)
        if not place.parts:
            spots = {c: complex(inset[0] * c.real, inset[1] * c.imag) for c in CORNERS}
            empty = [c for c in CORNERS if not self.draft.at(spots[c], block.size)]
            way = min(empty or CORNERS, key=lambda corner: abs(spots[corner] - xy(block)))
        if not way:
            raise unclear('Say which edge or corner, as in "the far left corner".')
        ways = np.array([way.real, way.imag])
        return np.where(ways, ways * inset, block.position[:2])

    def _remembered(
        self, block: Block, place: Term, anchors: Sequence[Block]
    ) -> tuple[float, float, float]:
        there, whose = place.symbol == "there", next(iter(anchors), block)
        moves = [move for move in self.past if there or move.block == whose.id]
        if not moves:
            word = '"there"' if there else f"where {whose.name} was"
            raise unclear(f"No earlier move says what {word} means. Name the place.")
        last = self.draft.scene.block(moves[-1].block) or block
        x, y, z = moves[-1].to if there else moves[-1].start
        floor = z - last.size / 2
        # After a block is stacked, "there too" is the top of that stack.
        if there and last.id != block.id and floor > last.size / 2:
            floor = last.top if math.dist(last.position, (x, y, z)) < last.size / 2 else floor
        return x, y, floor + block.size / 2


def _is_counted(amount: Term, terms: Sequence[Term]) -> bool:
    """Whether a number belongs to a description, and so measures nothing."""
    return any(amount is part for one in terms if one.symbol == SET for part in one.walk())


def _side_of(place: Term) -> tuple[int, int]:
    way = way_of(way.symbol for way in place.all("way"))
    if not way:
        raise unclear('Say which side: left, right, "in front of" or behind.')
    return int(way.real), int(way.imag)


def _half(reach: float, sign: float, size: float) -> tuple[float, float]:
    return (size if sign > 0 else -reach), (-size if sign < 0 else reach)
