"""The fewest blocks to park, so that none waits for another in a circle.

Slaney and Thiébaux (2001) show that this is all that is hard in optimal Blocks World planning. It
is a minimum feedback vertex set, found here by Levy and Low's contractions (1988) and branching.
"""

from __future__ import annotations

from collections import Counter

Waits = dict[int, set[int]]
"""For each block, those that must have left before it can go straight to its end."""
EXACT_UP_TO = 20
"""Blocks that are still in circles after the contractions. Beyond it, the busiest is parked."""


def fewest_to_park(waits: Waits) -> set[int]:
    graph, parked = {block: set(others) for block, others in waits.items()}, set[int]()
    while True:
        parked |= _contract(graph)
        if not graph:
            return parked
        awaited = Counter(other for others in graph.values() for other in others)
        busiest = max(graph, key=lambda block: awaited[block] * len(graph[block]))
        if len(graph) <= EXACT_UP_TO:
            break
        parked.add(busiest)
        _remove(graph, busiest, bypass=False)
    without, around = ({block: set(others) for block, others in graph.items()} for _ in "ab")
    _remove(without, busiest, bypass=False)
    _remove(around, busiest, bypass=True)
    return parked | min({busiest} | fewest_to_park(without), fewest_to_park(around), key=len)


def _contract(graph: Waits) -> set[int]:
    """Takes out the blocks that need no choice, and returns those of them that must be parked."""
    parked, count = set(), None
    while count != len(graph):
        count = len(graph)
        for block in list(graph):
            if block in graph[block]:
                parked.add(block)
                _remove(graph, block, bypass=False)
            # Every circle through it also runs through its one neighbour, which does as well.
            elif len(graph[block]) <= 1 or sum(block in others for others in graph.values()) <= 1:
                _remove(graph, block, bypass=True)
    return parked


def _remove(graph: Waits, block: int, bypass: bool) -> None:
    """With `bypass` it is not parked, so whatever waited for it waits for what it waited for."""
    own = graph.pop(block)
    for others in graph.values():
        if block in others:
            others.remove(block)
            others |= own if bypass else set()
