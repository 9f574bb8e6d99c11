"""Runs the policy's network through a task, one decision at a time."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ros_blocks.inference.hub import DEFAULT_VISION_BASE
from ros_blocks.inference.runtime import Network
from ros_blocks.inference.tokens import Vocabulary
from ros_blocks.io.settings import Settings
from ros_blocks.language.words import split_words
from ros_blocks.pipeline.planner import Planner
from ros_blocks.research.nsif.choices import DECODER, Choice, Chooser, Observation, Primitive, Task


def vision_of(settings: Settings) -> Network:
    base = settings.vision_base or DEFAULT_VISION_BASE
    return Network("ros_blocks.research.nsif.vision:Vision", "", settings, base)


class Agent:
    """A Policy. `name` is that of its weights."""

    def __init__(self, planner: Planner, name: str = "policy") -> None:
        definition = "ros_blocks.research.nsif.network:PolicyNetwork"
        self._network = Network(definition, name, planner.settings)
        self._vision, self._selector = vision_of(planner.settings), planner.selector
        self._spelt = Vocabulary(self._network.arguments["vocabulary"]).arrays

    def __call__(self, task: Task, true_subtask: Callable[[], int] | None = None) -> Chooser:
        """`true_subtask` stands in for the updater, as in the paper's experiment."""
        subtasks = np.eye(len(task.arguments) + 1, dtype=np.float32)[:, None]
        state = [subtasks[0], np.zeros((2, 1, DECODER), np.float32), np.array([len(Primitive)])]

        def choose(seen: Observation) -> Choice:
            given = subtasks[true_subtask()] if true_subtask else 0 * subtasks[0]
            (features,) = self._vision.run("features", seen.view[None])
            words = *self._spelt([task.words]), *self._spelt([seen.labels])
            *state[:], progress, scores = self._network.run(
                "decide", *state, features, given, *words
            )
            chances, primitive = (given if true_subtask else state[0])[0], Primitive(state[2][0])
            if self._network.arguments["symbolic"]:
                weighted = zip(map(split_words, task.arguments), chances, strict=False)
                names = [[label] for label in seen.labels]
                scores = self._selector.probabilities(weighted, names, must=True)[:-1]
            takes_one = primitive in (Primitive.PICK, Primitive.PUT)
            label = seen.labels[int(scores.argmax())] if takes_one else ""
            return Choice(primitive, label, int(chances.argmax()), *progress.tolist())

        return choose
