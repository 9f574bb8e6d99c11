"""Model-written phrases, which add how people speak at a robot to the corpus's wording.

`{a|b}` is a choice and may nest. `$A` is the moved block, `$B`, `$C` and `$D` are other
blocks, `$P` is a phrase for a place, and `$N` is a count.
"""

from __future__ import annotations

import random
import re

_CHOICE = re.compile(r"\{([^{}]*)\}")


def expand(pattern: str, rng: random.Random) -> str:
    while "{" in pattern:
        pattern = _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), pattern)
    return pattern


_PUT = "{put|put|place|place|move|set|position|drop|bring|lay|stick|pop|get|shift|park|sit|deposit}"
_TAKE = "{pick up|take|grab|lift|get|grasp|fetch|find|lift up|pick|collect}"
_ASK = "{can|could|would|will} you {|please|kindly|just}"
OPENING = (
    "{|||||||||please|please|now|ok|okay ,|next ,|robot ,|hey robot|alright ,|first ,|and now|just|"
    "go ahead and|kindly|carefully|gently|good . now|thanks , now|hi ,|finally ,|let's|try to}"
)
CLOSING = (
    "{||||.|.|.|.|.|please|, please .|for me|for me please|now|, thanks|. thank you|carefully}"
)

ORDERS = (
    *[f"{_PUT} $A $P"] * 8,
    *[f"{_TAKE} $A {{and|and then|, then|,|.|. then}} {_PUT} it {{|||down}} $P"] * 3,
    *[f"{_ASK} {_PUT} $A $P {{?|}}"] * 2,
    f"{_ASK} {_TAKE} $A and {_PUT} it $P {{?|}}",
    "pick $A up and {put|place|set} it $P",
    "{put|set|lay} {down $A|$A down} $P",
    "$A {goes|should go|belongs|should be|needs to go|must go|has to be|is to go|should end up} $P",
    "$A $P",
    (
        f"{{i want|i need|i would like|i'd like|we need}} "
        f"{{$A|$A to go|$A to be|$A placed|you to {_PUT} $A}} $P"
    ),
    f"$P {{,|}} {_PUT} $A",
    "$P {goes|should go} $A",
    "{move|slide|shift|position|place} $A {so|so that|until} it {is|sits|ends up|rests} $P",
    "{would|do} you mind {putting|placing|moving|setting} $A $P {?|}",
    "{make sure|see} that $A {ends up|goes} $P",
)
_SNUG = "{||||just|directly|immediately|right|straight}"
_TOUCHING = "{|||||||, touching it|so they touch|, flush against it}"


def _side(side: str) -> str:
    return (
        f"{{{_SNUG} {{to the|on the|at the|}} {side} of $B|{{to|on}} the "
        f"{side} {{|hand}} side of $B|"
        f"{{on|to|at}} $B's {side} {{|side}}|{{next to|beside|against}} $B {{,|}} on {{the|its}} "
        f"{side}|"
        f"to the {side} of $B|{side} of $B}} {_TOUCHING}"
    )


# Places by their offset from $B: away from the speaker, and to the speaker's left.
BESIDE = {
    (0, 1): _side("left"),
    (0, -1): _side("right"),
    (1, 0): f"{{{_SNUG} behind $B|behind $B|in back of $B|at the {{back|rear}} of $B|beyond $B|"
    f"{{on|at|to}} the {{far|back}} side of $B|just past $B}} {_TOUCHING}",
    (-1, 0): f"{{{_SNUG} in front of $B|in front of $B|infront of $B|{{at|to}} the front of $B|"
    f"{{on|at|to}} the {{near|front}} side of $B|on my side of $B}} {_TOUCHING}",
    **{
        (away, left): f"{{{{|diagonally}} {depth} and {{|to the}} {side} of $B|"
        f"{{|diagonally}} to the {side} {{|of}} and {depth} {'of' * (away < 0)} $B|"
        f"{{at|to|on}} the {corner} {side} {{|corner}} of $B}}"
        for away, depth, corner in (
            (1, "behind", "{back|far|rear}"),
            (-1, "in front", "{front|near}"),
        )
        for left, side in ((1, "left"), (-1, "right"))
    },
}
ON = (
    "{on|on|on|onto|onto|on top of|on top of|on to|atop|upon|up on|on the top of|ontop of|"
    "{directly|right|squarely|neatly} on {|top of}} $B"
)
STACKING_ORDERS = (
    *["{stack|stack|pile|balance|rest|perch|mount|load} $A $P"] * 4,
    f"{_ASK} stack $A $P {{?|}}",
    "{cover|top|cap} $B with $A",
    "{put|stack|place} $A over $B",
)
NEXT_TO = (
    "{next to|next to|beside|right next to|alongside|adjacent to|up against|by|close to|near} $B"
)
BETWEEN = (
    "{between|between|in between|halfway between|midway between|in the middle of|"
    "in the {gap|space} between|right between} $B and $C"
)
BRIDGING = "{on top of {|both}|across|on both|so it bridges|as a bridge over|on} $B and $C"
CENTRE = "{in|to|at|into} the {middle|centre|center} {|of the table|of the board|of the workspace}"
COUNTED = "$N {space|spaces|spots|places|blocks|block lengths}"
DIRECTIONS_FROM = {
    (0, 1): "{to the|} left of $B",
    (0, -1): "{to the|} right of $B",
    (1, 0): "behind $B",
    (-1, 0): "in front of $B",
}
DIRECTIONS = {
    (0, 1): "{to the|to my|} left",
    (0, -1): "{to the|to my|} right",
    (1, 0): "{away from me|further away|farther away|further back|to the back}",
    (-1, 0): "{towards me|toward me|closer to me|closer|nearer|to the front}",
}
SLIDE = "{move|move|slide|shift|push|nudge|scoot|bring} $A {$N $P|$N $P|$P by $N|$P $N}"
