"""A step that builds at a place: it finds the sites and their spots, and puts blocks there."""

from __future__ import annotations

from collections.abc import Sequence

from ros_blocks.grounding import piles as choose
from ros_blocks.grounding.copies import model_of
from ros_blocks.grounding.draft import Draft, moved_to
from ros_blocks.grounding.forms import spots_at
from ros_blocks.grounding.job import Job, unclear
from ros_blocks.grounding.material import Material
from ros_blocks.grounding.piles import xy
from ros_blocks.grounding.referents import Referents
from ros_blocks.grounding.resolver import Resolver
from ros_blocks.grounding.sites import Site, Spot
from ros_blocks.grounding.siting import Siting
from ros_blocks.language.english import in_english
from ros_blocks.language.signatures import SET
from ros_blocks.language.terms import IT, Term
from ros_blocks.world.failure import Cause
from ros_blocks.world.plan import Refusal
from ros_blocks.world.scene import Block


class Building:
    """Puts the step's blocks in the Draft."""

    def __init__(self, step: Term, draft: Draft, referents: Referents, clearance: float) -> None:
        self._places = _places_of(step, referents.resolver)
        self.anchors = referents.anchors(self._places)
        self.placed: list[Block] = []
        like = step.one("like")
        if like and not draft.spares:
            # A model is not taken apart for its own copy.
            referents.piles(*like.parts)
        material = Material(step, referents)
        if not material.at_hand:
            raise Refusal.because(Cause.TOO_FEW, "blocks", figures=(1, 0))
        size = max(block.size for block in material.at_hand)
        from_spares = any(block in draft.spares for block in material.at_hand)
        job = self._job = Job(step, draft, referents, material, size, size + clearance, from_spares)
        self._moved = [block for lot in material.lots if lot.is_definite for block in lot.blocks]
        job.shape = _shape_of(job)
        if like:
            unfinished = [one for place in step.all("complete") for one in place.parts]
            job.model = model_of(job, like, referents.blocks(*unfinished))
        elif not job.shape and self._moves_a_whole():
            job.shape, job.model = "like", choose.as_pile(self._moved)
        if not self._places and not job.shape:
            raise unclear(f"where {in_english(step.parts[0])} should go")

    @property
    def guesses(self) -> int:
        """How often the words would have allowed another build."""
        return self._job.guesses

    def build(self) -> None:
        job = self._job
        job.draft.lift(self._moved)
        siting = Siting(job, self._places)
        sites = siting.sites(self._moved)
        self._clear_away()
        times, odd = divmod(job.said("times") or 1, len(sites))
        if times and odd:
            raise unclear("where each of them goes")
        for site, count in zip(sites, siting.counts(sites), strict=True):
            if site.kind == "under":
                self._fill(site, self._made_room_under(site, count))
            else:
                self._fill(site, spots_at(job, site, count, times or 1))
        job.material.check_listed()
        placed = {block.id for block in self.placed}
        if missed := [block for block in self._moved if block.id not in placed]:
            raise unclear(f"where {missed[0].name} goes")
        if not placed:
            raise unclear(f'what is to be added by "{in_english(job.step)}"')

    def _moves_a_whole(self) -> bool:
        """Whether a tower or the like is moved, which then keeps its form."""
        is_named_so = all(one.all("grouping", "it") for one in self._job.step.all(SET))
        return is_named_so and len(choose.structures(self._moved)) == 1

    def _clear_away(self) -> None:
        """What the step replaces, if that still stands."""
        draft, referents = self._job.draft, self._job.referents
        replaced = (
            one for place in self._places if place.symbol == "instead" for one in place.parts
        )
        standing = [block for block in referents.blocks(*replaced) if block in draft.blocks]
        referents.resolver.mentions.gone += standing
        draft.remove(standing)

    def _made_room_under(self, site: Site, count: int | None) -> list[Spot]:
        """Fills the space beneath the anchor, which is raised if that is too little."""
        job, spots = self._job, []
        bases = choose.bases(site.anchor)
        if count and count % len(bases) == 0:
            count //= len(bases)
        for base in bases:
            floor = job.draft.floor(xy(base), job.size)
            floor = floor if floor < base.position[2] else base.bottom
            room = job.levels(job.draft.hovering.get(base.id, base.bottom) - floor)
            wanted = count or room or 1
            if (rise := floor + wanted * job.size - base.bottom) > job.size / 2:
                # Of a block that has always stood, "under" may mean in front, as on a map.
                job.guess(wanted > room)
                job.draft.heighten(base, rise)
            spots += [Spot(xy(base), floor)] * wanted
        return spots

    def _fill(self, site: Site, spots: Sequence[Spot]) -> None:
        job, draft = self._job, self._job.draft
        # On the bare table, what is there already is in the way, and no thing to build on.
        supports = self.placed if not site.anchor and not job.from_spares else None
        yaw = site.anchor[0].yaw if site.anchor else 0.0
        for block, spot in zip(self._blocks_for(site, spots), spots, strict=True):
            if not draft.is_inside(spot.at, block.size):
                raise Refusal.because(Cause.OUTSIDE_WORKSPACE, block)
            floor = draft.floor(spot.at, block.size, spot.floor, supports)
            self.placed.append(moved_to(block, spot.at, floor, yaw))
            draft.put(self.placed[-1])
            if site.kind in ("side", "beside") and site.anchor[0].bottom > floor:
                draft.hovering[block.id] = site.anchor[0].bottom

    def _blocks_for(self, site: Site, spots: Sequence[Spot]) -> list[Block]:
        """Where no colour is said, blocks are like their model, their anchor or the last ones."""
        job, resolver = self._job, self._job.referents.resolver
        if spots and spots[0].label and not job.step.has(SET):
            blocks = [job.material.take(1, spot.label)[0] for spot in spots]
            job.guess([block.label for block in blocks] != [spot.label for spot in spots])
            return blocks
        like = site.anchor or resolver.by_ids(resolver.mentions.placed)
        label = like[-1].label if like and job.from_spares else ""
        return job.material.take(len(spots), label, goes_on=site.kind == "complete")


def _places_of(step: Term, resolver: Resolver) -> list[Term]:
    """Spares that are given no place, or just "there", go where the last step left off."""
    places, mentions = step.all("place"), resolver.mentions
    is_vague = all(place.symbol in ("there", "was") and not place.parts for place in places)
    if not resolver.spares or not is_vague:
        return places
    if mentions.follows_a_removal:
        return [Term("instead", (IT,))]
    return [Term("on", (IT,))] if step.has("there") and mentions.placed else places


def _shape_of(job: Job) -> str:
    """As said, unless the way in which it goes says otherwise. Empty for none."""
    step, said = job.step, job.step.one("shape")
    shape = said.symbol if said else ""
    if step.has("going") and not job.going and shape in ("", "row"):
        return "tower"
    # Builders call a line that runs away from them a column.
    is_lying = job.going and job.from_spares and not step.has("high", "times", "upto")
    if shape == "tower" and is_lying:
        return "row"
    if not shape and step.has("long", "going"):
        return "wall" if step.has("high") else "row"
    return shape
