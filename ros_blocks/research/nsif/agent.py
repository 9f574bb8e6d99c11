"""Runs the network through an errand, one decision at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import torch

from ros_blocks.inference.weights import load_weights, weights_file
from ros_blocks.language.words import split_words
from ros_blocks.pipeline.planner import Planner
from ros_blocks.research.nsif.choices import Choice, Chooser, Observation, Primitive, Task
from ros_blocks.research.nsif.network import PolicyNetwork
from ros_blocks.research.nsif.vision import Vision


class Agent:
    """A Policy. `name` is that of its weights."""

    def __init__(self, planner: Planner, name: str = "policy") -> None:
        settings, self._device = planner.settings, planner.device
        path = weights_file(name, settings.models)
        self._network = load_weights(path, PolicyNetwork, self._device)
        self._vision = Vision(settings.vision_base, self._device)
        self._selector = planner.selector

    @torch.no_grad()
    def __call__(self, task: Task, true_subtask: Callable[[], int] | None = None) -> Chooser:
        """`true_subtask` stands in for the updater, as in the paper's experiment."""
        state = self._network.begin([task])

        @torch.no_grad()
        def choose(seen: Observation) -> Choice:
            nonlocal state
            given = true_subtask and torch.tensor([true_subtask()], device=self._device)
            state, outputs = self._network.step(state, self._vision([seen.view]), given)
            state = replace(state, primitive=outputs.primitive.argmax(1))
            chances = state.subtask[0].tolist()
            if true_subtask:
                chances = [float(row == true_subtask()) for row in range(len(chances))]
            primitive, label = Primitive(int(state.primitive)), ""
            if primitive in (Primitive.PICK, Primitive.PUT):
                label = self._select(task, chances, outputs.wanted, seen)
            subtask = chances.index(max(chances))
            return Choice(primitive, label, subtask, *outputs.progress[0].tolist())

        return choose

    def _select(
        self, task: Task, chances: list[float], wanted: torch.Tensor, seen: Observation
    ) -> str:
        if not self._network.symbolic:
            return seen.labels[int(self._network.label_scores(wanted, [seen.labels]).argmax())]
        weighted = zip(map(split_words, task.arguments), chances, strict=False)
        names = [[label] for label in seen.labels]
        scores = self._selector.probabilities(weighted, names, must=True)
        return seen.labels[int(scores[:-1].argmax())]
