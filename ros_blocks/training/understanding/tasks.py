"""Reads a household task, as ALFRED words them: a goal, and a sentence for each step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from tqdm import tqdm

from ros_blocks.inference.networks.understanding import Understanding
from ros_blocks.language.hints import hints_for
from ros_blocks.language.words import split_words

_BATCH = 64


@torch.no_grad()
def vectors_of(network: Understanding, sentences: Iterable[str]) -> dict[str, Tensor]:
    """Each sentence's vector, read by itself."""
    words_of = {sentence: split_words(sentence) or (".",) for sentence in sentences}
    distinct = sorted(dict.fromkeys(words_of.values()), key=len)
    vectors: dict[tuple[str, ...], Tensor] = {}
    for start in tqdm(range(0, len(distinct), _BATCH), leave=False, disable=None, delay=2):
        some = distinct[start : start + _BATCH]
        encoded = network.encode(some, [hints_for(words, ()) for words in some])
        vectors.update(zip(some, encoded, strict=True))
    return {sentence: vectors[words] for sentence, words in words_of.items()}


@torch.no_grad()
def read_task(network: Understanding, task: Sequence[Tensor], context: bool) -> tuple[Tensor, ...]:
    """Each step's action and argument logits. `task` is the goal's vector, and then the steps'."""
    vectors = torch.stack(list(task))
    logits = network.alone(vectors)
    if not context:
        return tuple(logits[1:].split(network.context.outputs, 1))
    return network.correct(vectors)
