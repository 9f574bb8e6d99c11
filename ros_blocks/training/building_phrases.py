"""Model-written phrases for building to a plan: edges, fractions, compass points and towers.

They follow the corpus, where "up" and "top" on the table mean away from the speaker.
"""

from __future__ import annotations

Direction = tuple[int, int]
AWAY, NEAR, LEFT, RIGHT = DIRECTIONS = (1, 0), (-1, 0), (0, 1), (0, -1)

ORDERS = (
    *["{place|move|put|position|slide|set} $A $P"] * 6,
    *["{take|pick up|grab} $A and {place|put|move|set|slide} it $P"] * 2,
    "{place|move|position|slide} $A {so|so that|until|such that} it {is|sits|rests|ends up} $P",
    "$A {should be|goes|will go|is placed|moves|needs to be|is now} $P",
    "{now|next|then|last|first} {,|} {place|put|move} $A $P",
)
SO_THAT = "{place|move|position|slide|put} $A {so|so that|until|such that}"
TOWARDS = {
    AWAY: "{up|up|north|back|upward|to the north|towards the back|away from you}",
    NEAR: "{down|down|south|downward|to the south|towards the front|toward you}",
    LEFT: "{left|left|to the left|to the left|west|to the west|towards the left}",
    RIGHT: "{right|right|to the right|to the right|east|to the east|towards the right}",
}
FROM = {
    AWAY: "{north of|behind|up from|to the north of}",
    NEAR: "{south of|in front of|below|down from|to the south of}",
    LEFT: "{left of|to the left of|to the left of|west of|on the left side of}",
    RIGHT: "{right of|to the right of|to the right of|east of|on the right side of}",
}
# Each is one way to name the far and the near side.
DEPTHS = (
    ("top", "bottom"),
    ("upper", "lower"),
    ("back", "front"),
    ("far", "near"),
    ("rear", "front"),
)
COMPASS = {(1, 1): "northwest", (1, -1): "northeast", (-1, 1): "southwest", (-1, -1): "southeast"}
ON_TOP = "{on top of|on top of|on|onto|atop|stacked on}"
TOUCHES = "{touches|is touching|meets|is against|is flush with|rests against|connects with}"
_LENGTH = "{block|block length|block's length|block width|space}"
_LENGTHS = "{blocks|block lengths|block widths|spaces|spaces}"
AMOUNTS = {
    0.25: f"{{a quarter of a|1/4|one quarter|a quarter|1/4 of a}} {_LENGTH}",
    0.33: f"{{a third of a|1/3|one third|one third of a|1/3 of a}} {_LENGTH}",
    0.5: f"{{half a|half a|a half|1/2|one half|half of a|1/2 a}} {_LENGTH}",
    1: f"{{one|1|a|one full}} {_LENGTH}",
    1.5: f"{{one and a half|1.5|1 1/2|one and one half}} {_LENGTHS}",
    2: f"{{two|2}} {_LENGTHS}",
    2.5: f"{{two and a half|2.5|2 1/2}} {_LENGTHS}",
    3: f"{{three|3}} {_LENGTHS}",
    4: f"{{four|4}} {_LENGTHS}",
}
SPACES = {
    0.5: "{half a|a half|1/2} space",
    1: "{one|1} {space|spot}",
    2: "{two|2} {spaces|spots}",
    3: "{three|3} {spaces|spots}",
}
SLIGHTLY = "{slightly|a little|a bit|just slightly|a little bit}"
SHIFTED = "{, shifted|, offset|but|and|, then move it|and slide it|, then|, moved|, overhanging}"
GAP = (
    "{with $N {between them|in between|of space between them}|"
    "{leaving|with} a {gap|space} of $N {|between them}|, leaving $N {empty|open|between the two}}"
)
IN_LINE = "{in line with|lined up with|aligned with|even with|level with}"
IN_ROW = "{in the same row as|horizontally aligned with|in line horizontally with}"
IN_COLUMN = "{in the same column as|vertically aligned with|in line vertically with}"
TOWER = "{tower|stack|pile}"
EXTREMES = {
    AWAY: "{farthest|furthest|rear|back|northernmost}",
    NEAR: "{nearest|closest|front|southernmost}",
    LEFT: "{leftmost|left|left most|far left|westernmost}",
    RIGHT: "{rightmost|right|right most|far right|easternmost}",
}
CONTINUING = (
    (
        "{next in|at the end of|to continue|to extend} the {row|line} {of|from|made by|"
        "that goes} $B "
        "{and|then|,} $C"
    ),
    "{opposite|opposite to|across from} $B , on the other side of $C",
    "{as the mirror image of|mirroring|symmetrical to} $B {across|about|around} $C",
)
SQUARE = (
    "{to complete|to finish|at the last corner of|in the fourth corner of} {the|a} {square|"
    "rectangle} {with|made by|of} $B , $C {and|, and} $D"
)
AMONG = "{in the middle of|in the center of|centered among|in between|amid}"
TURNED = (
    "{and|, then|and then|. then} {rotate|turn|spin|twist} it {45 degrees|45 degrees|by 45 "
    "degrees} "
    "{||clockwise|counterclockwise|to the right|to the left}",
    "{, rotated|, turned|at an angle of|at} 45 degrees",
    (
        "{, turned|, rotated|} {like a diamond|diagonally so it looks like a diamond|into "
        "a diamond "
        "shape}"
    ),
)
SQUARED = (
    "{and straighten it|, square to the table|, squared up|and make it straight|, not rotated}"
)
