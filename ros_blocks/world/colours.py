"""The colour names that blocks get with no set-up, and how to draw each (sRGB)."""

COLOURS = {
    "red": (200, 30, 40),
    "orange": (240, 120, 20),
    "yellow": (245, 210, 30),
    "green": (40, 150, 70),
    "blue": (30, 90, 190),
    "violet": (120, 60, 170),
    "pink": (240, 120, 170),
    "brown": (115, 70, 40),
    "black": (30, 30, 30),
    "white": (240, 240, 240),
    "grey": (125, 125, 125),
}
WOOD = "wood"
"""What bare wood is called. Any block that has no colour's name is drawn like it."""
_UNCOLOURED = (205, 170, 125)


def colour_of(label: str) -> tuple[int, int, int]:
    return next((COLOURS[word] for word in label.lower().split() if word in COLOURS), _UNCOLOURED)
