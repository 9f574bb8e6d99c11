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

ROTATIONS = (
    "{turn|rotate|spin|twist|swivel} $A {|by} {10|15|20|30|45|60|90|180|ninety} {degrees|deg} "
    "{|clockwise|counterclockwise|anticlockwise|to the left|to the right}",
    "{turn|rotate|spin|twist} $A {|around|a little|a quarter turn|clockwise|slightly|to the left}",
    "{straighten|square|straighten up|square up|straighten out} $A",
    "give $A a {quarter turn|half turn|twist|spin}",
    "{turn|rotate} $A {to match|so it is parallel to|to face the same way as} $B",
)
STOPS = (
    "{stop|stop|halt|freeze|abort|cancel|pause|wait|whoa|enough|quit|cease|hold} "
    "{||||now|it|that|right now|right there|everything|moving|the arm|the move|immediately|at "
    "once}",
    "{stop stop|stop stop stop|no no stop|no , wait|hold on|hang on|hold still|hold up|never mind|"
    "nevermind|forget it|forget that|scratch that|emergency stop|e stop|don't move|do not move|"
    "that's enough|stay still|stand still|wait a second|wait a moment|stop what you are doing|"
    "cancel the last {move|order|command|instruction}|abort mission|belay that|don't do that}",
    "{stop|quit} {moving|lifting} $A",
    f"{_ASK} {{stop|halt|wait|cancel that|hold on}} {{?|}}",
)
SEVERAL = (
    "{swap|switch|exchange} $A {and|with} $B",
    (
        "{stack|pile up|line up|arrange} $A , $B {,|and} $C {||and $D} {|in a row|in that "
        "order|into "
        "a tower}"
    ),
    (
        "{build|make|form} a {tower|row|stack|line|pyramid} {of|from|with|out of|using|:} "
        "$A , $B {,|"
        "and} $C"
    ),
    f"{_PUT} {{|both}} $A and $D $P",
    (
        f"{_PUT} $A $P {{and|,|, and|and then|, then}} $D "
        f"{{on|onto|on top of|behind|next to|left of}} {{$A|$C|it|that}}"
    ),
    (
        f"{_PUT} "
        f"{{all the blocks|everything|all of them|every block|all $A blocks|"
        f"all the $A ones|the rest}} $P"
    ),
    (
        "{clear|tidy|sort|unstack|stack|line up} {the table|the blocks|everything|all the "
        "blocks|the "
        "tower}"
    ),
)
JOINTS = (
    "{, then|and then|. then|.|. next ,|and|;|, and after that|. after that ,|before you|after "
    "you|, but first}"
)
NO_DESTINATION = (
    (
        f"{{{_PUT}|{_TAKE}|stack|slide|push|hold|raise}} "
        f"{{$A|$A|$A|it|that|a block|something|this one}}"
    ),
    (
        f"{_PUT} {{$A|$A|it|that}} "
        f"{{somewhere|there|over there|here|somewhere else|away|down|anywhere|over|aside}}"
    ),
    (
        f"{_PUT} $A "
        f"{{on|on the|to the|on top of|next to|onto|behind|between|in front of|"
        f"left of|to|between $B}}"
    ),
    f"{_PUT} {{it|that|this|that one|something|}} $P",
    "{$A|$A $B|$A and $B|$P}",
)
_DO_NOT = (
    "{don't|do not|dont|never|please don't|you must not|you shouldn't|do not ever|no need to|"
    "better not|you can't|let's not|try not to|i don't want you to|make sure you don't|you may "
    "not}"
)
NOT_ORDERS = (
    *[f"{_DO_NOT} {{{_PUT}|stack}} $A $P"] * 5,
    f"{_DO_NOT} {{move|touch|lift|pick up|take|drop}} $A",
    f"{_DO_NOT} {_TAKE} $A and {_PUT} it $P",
    "{avoid|refrain from|no|beware of} {putting|placing|moving|stacking} $A $P",
    (
        "$A {should not|shouldn't|must not|mustn't|does not|doesn't|can't|cannot|should "
        "never} {go|be|"
        "belong} $P"
    ),
    "i {don't|do not} {want|need|like} $A $P",
    "{leave|keep} $A {alone|where it is|there|in place|as it is|away from $B|off $B}",
    f"{_PUT} $A {{anywhere but|anywhere except|not}} $P",
    *["{is|was|isn't|why is|since when is} $A {|still|already|really} $P {?|}"] * 2,
    (
        f"{{did you|who|why did you|when did you|should i|how do i|what if i|"
        f"why would you|have you|shall we ever}} {_PUT} $A $P {{?|}}"
    ),
    (
        "{where is|where's|can you see|do you see|how big is|what colour is|what is under|which is|"
        "how heavy is} $A {?|}"
    ),
    "{what|which block|what's} {is|} $P {?|}",
    "{does|would|will} $A {fit|look good|fall|stay} $P {?|}",
    (
        "$A {looks|seems|is} {nice|heavy|great|dirty|broken|pretty|my favourite|crooked|"
        "lovely|fine|"
        "missing|too small}"
    ),
    (
        "{i|he|she|they|someone|we|my friend} {already|just|once|} {placed|moved|stacked|"
        "left|dropped|"
        "saw|found|had} $A $P {|earlier|yesterday}"
    ),
    "$A {was|is already|is still|used to be|fell|looks good|looks nice|has been|is not} $P",
    "{i see|i think|there is|i can see|it looks like|i noticed|i wonder about} $A {|is} $P",
    "i {like|love|hate|prefer|bought|lost|painted} $A {||more than $B|and $B}",
    "{throw|toss|hurl|smash|fling|kick|paint|glue|break|crush|wash|cut|eat|melt|weigh|flip|"
    "describe|hit|drill|weld} $A "
    "{||$P|at $B|with $B|to $B|in half|across the room|at me}",
    "{give me|hand me|show me|point at|look at|count|tell me about|photograph} $A",
    f"{_PUT} $A {{inside|into|in|through|within}} $B",
    (
        f"{_PUT} $A "
        f"{{on the floor|off the table|in the air|on the ceiling|in my hand|"
        f"in the bin|on the moon|out of the window}}"
    ),
    (
        "{hello|hi|hey|good morning|thanks|thank you|well done|nice job|goodbye|yes|no|ok|"
        "hmm|great|"
        "test|help|oops|sorry} {||robot|there|so much}"
    ),
    (
        "{what time is it|how are you|what can you do|how many blocks are there|who are "
        "you|are you "
        "ready|what do you see|what's the weather like} {?|}"
    ),
    (
        "{tell me a joke|make me a coffee|open the door|play some music|go to the kitchen|"
        "turn on the "
        "light|sing a song|order a pizza|dance|wave|go home}"
    ),
    (
        "{pon|coloca|mueve} el {bloque|cubo} {rojo|verde|$A} {sobre|encima de|detras de} el {azul|"
        "amarillo|$B}"
    ),
    (
        "{mets|pose|place|deplace} le {bloc|cube} {rouge|vert|$A} {sur|derriere|a gauche de} le {|"
        "cube} {bleu|jaune|orange|$B}"
    ),
    (
        "{lege|stelle|setze} den {roten|grunen|$A} {block|wurfel} {auf|neben|hinter} den {blauen|"
        "gelben|$B} {|block}"
    ),
    "{metti|sposta} il {blocco|cubo} {rosso|verde|$A} {sopra|sul|dietro} {|quello} {blu|giallo|$B}",
)

THINGS = (
    "apple banana lemon cherry peach grape mango carrot potato onion bread cheese cup mug bowl "
    "plate "
    "bottle spoon fork knife jar tray kettle pan sponge towel book pen pencil phone laptop "
    "keyboard "
    "mouse lamp ruler eraser stapler paper wallet key coin watch hammer wrench screw bolt nut "
    "washer "
    "spring gear shaft bearing bracket clamp valve pump piston pulley hinge rivet cable sensor "
    "relay "
    "fuse diode switch resistor antenna housing rotor fan filter nozzle magnet chip wheel axle cat "
    "dog horse tiger zebra rabbit owl fish whale frog bear lion duck sheep elephant alpha beta "
    "gamma "
    "delta omega sigma mars venus saturn moon sun comet paris tokyo cairo lima oslo anna peter "
    "maria "
    "omar oak pine maple rose tulip daisy iron copper steel wooden plastic metal glass rubber "
    "stone "
    "striped dotted shiny spotted furry heavy sticky frosted marble ball car truck boat train "
    "rocket "
    "doll dice domino hat shoe sock glove chair shelf basket candle drum flute piano heart arrow "
    "salt pepper sugar tea milk water ice fire earth cloud rain snow king queen bishop knight pawn"
).split()
SHADES = (
    "purple gray gold golden silver cyan magenta teal turquoise maroon navy beige lime olive "
    "indigo "
    "tan cream coral scarlet lilac lavender amber ruby emerald ivory khaki mint salmon aqua bronze"
).split()
