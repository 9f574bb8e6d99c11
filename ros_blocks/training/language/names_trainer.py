"""Trains the object selector's embedding on model-written synonyms, among other words."""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import softplus

from ros_blocks.grounding.selector import SAME
from ros_blocks.inference.networks.names import NameEmbedding
from ros_blocks.language.words import split_words
from ros_blocks.training.cards import publish
from ros_blocks.training.language.grammar import draw
from ros_blocks.training.loop import Trainer, fit
from ros_blocks.training.recipe import Run
from ros_blocks.training.variation import misspelt

Name = tuple[str, ...]
_SHADINGS = "light dark pale bright deep vivid dull shiny glossy matt plain wooden plastic".split()
# One name in this many is kept out of training, to score on.
_HELD_OUT = 8
_OTHER_WORDS = 2500


def train_names(base: str, run: Run, device: str) -> str:
    """Scores a trial without some of the names, and then trains on all of them."""
    rng = random.Random(run.recipe.seed)
    colours, things = _synonyms()
    listed = [group for group, _ in colours] + things
    held_out = {name for group in listed for name in group[1:] if rng.randrange(_HELD_OUT) == 0}
    torch.manual_seed(run.recipe.seed)
    network = NameEmbedding(base).to(device)
    groups = _groups(colours, things, network.base.pieces.words(), rng)[: run.recipe.limit]
    names = sorted({name for group in groups + listed for name in group}, key=len)
    vectors = [network.pretrained(names[row : row + 256]) for row in range(0, len(names), 256)]
    vector_of = dict(zip(names, torch.cat(vectors), strict=True))

    def trained(stage: str, left_out: set[Name]) -> NameEmbedding:
        def known(name: Name) -> bool:
            return not any(
                name[a:b] in left_out for a, b in ((0, None), (1, None), (0, 1), (0, -1))
            )

        kept = [some for group in groups if (some := list(filter(known, group)))]
        trainer: Trainer[NameEmbedding, tuple[Name, int]] = Trainer(
            f"names, {stage}, epoch",
            run.recipe.epochs,
            run.recipe.learning_rate,
            run.recipe.seed,
            lambda rng: _batches(kept, len(colours), run.recipe.batch_size, rng),
            lambda model, batch, _: _loss(model, batch, vector_of),
            lambda model: _score(model, listed, len(colours), held_out, vector_of),
            run.fingerprint(run.recipe.seed, base, kept),
        )
        torch.manual_seed(run.recipe.seed)
        return fit(NameEmbedding(base).to(device), trainer, run.checkpoint(f"names-{stage}"))

    trial = _score(trained("trial", held_out), listed, len(colours), held_out, vector_of)
    scores = f"in a trial without one name in {_HELD_OUT}, of those names: {trial}"
    data = f"{sum(map(len, listed)):,} model-written names for {len(listed)} things, on {base}"
    shape = {"base": base, "signature": network.base.signature}
    publish(run, trained("whole", set()), shape, data, scores)
    return scores


def _synonyms() -> tuple[list[tuple[list[Name], list[Name]]], list[list[Name]]]:
    """Each colour's names with things of that colour, and each thing's names."""
    text = (Path(__file__).parent / "synonyms.txt").read_text(encoding="utf-8")
    colours, things = text.partition("[colours]\n")[2].split("[things]\n")

    def names(listing: str) -> list[Name]:
        return [words for name in listing.split(",") if (words := split_words(name))]

    parted = [line.partition(":") for line in colours.splitlines()]
    return [(names(a), names(b)) for a, _, b in parted], list(map(names, things.splitlines()))


def _groups(
    colours: Sequence[tuple[list[Name], list[Name]]],
    things: Sequence[list[Name]],
    vocabulary: Sequence[str],
    rng: random.Random,
) -> list[list[Name]]:
    """Names that mean the same. The colours come first, and most groups are of one other word."""
    groups = []
    for names, likenesses in colours:
        group = [*names * 6, *names[:1] * 3 * len(names)]
        group += [(*name, word) for name in names + likenesses for word in ("coloured", "colored")]
        group += [(*name, *names[0]) for name in names[1:] + likenesses if len(name) == 1]
        group += [(word, *name) for word in _SHADINGS for name in (names[0], rng.choice(names))]
        groups.append(group)
    groups += [[*names * 2, (rng.choice(_SHADINGS), *names[0])] for names in things]
    taken = {name for group in groups for name in group}
    others = [name for _, likenesses in colours for name in likenesses]
    others += [(draw("thing", rng)[0],) for _ in range(2000)]
    others += [(word,) for word in rng.sample(vocabulary, min(_OTHER_WORDS, len(vocabulary)))]
    others += [(draw("made_up", rng)[0].replace("/", ""),) for _ in range(300)]
    for name in dict.fromkeys(others):
        if name not in taken:
            # A red mug is a mug, and is not the red block.
            coloured = [(*rng.choice(colours)[0][0], *name)] * (rng.random() < 0.15)
            groups.append([name, *coloured, *[(misspelt(name[0], rng),)] * (len(name[0]) > 8)])
    return groups


def _batches(
    groups: Sequence[list[Name]], colours: int, size: int, rng: random.Random
) -> list[list[tuple[Name, int]]]:
    """Each has names of every colour, of some things with synonyms, and of other words."""
    with_synonyms = [row for row in range(colours, len(groups)) if len(groups[row]) > 3]
    batches = []
    for _ in range(40):
        rows = list(range(min(colours, len(groups)))) * 5
        rows += rng.sample(with_synonyms, min(size // 5, len(with_synonyms))) * 2
        rows += rng.choices(range(len(groups)), k=size // 2)
        batches.append([(rng.choice(groups[row]), row) for row in rows])
    return batches


def _loss(
    network: NameEmbedding, batch: Sequence[tuple[Name, int]], vector_of: dict[Name, Tensor]
) -> Tensor:
    pretrained = torch.stack([vector_of[name] for name, _ in batch])
    # Noise spreads what is learned of a name to its neighbours.
    vectors = network(pretrained + 0.15 * torch.randn_like(pretrained))
    rows = torch.tensor([row for _, row in batch], device=vectors.device)
    same, margin = rows[:, None] == rows, 15 * (vectors @ vectors.T - SAME)
    return softplus(2 - margin[same]).mean() + softplus(2 + margin[~same]).sum() / len(batch) / 4


@torch.no_grad()
def _score(
    network: NameEmbedding,
    listed: Sequence[list[Name]],
    colours: int,
    held_out: set[Name],
    vector_of: dict[Name, Tensor],
) -> str:
    """Each held-out name is matched against the first name of every colour, or of every thing."""
    parts = []
    for kind, groups in (("colours", listed[:colours]), ("things", listed[colours:])):
        asked = [
            (name, row) for row, group in enumerate(groups) for name in group if name in held_out
        ]
        vectors, firsts = (
            network(torch.stack([vector_of[name] for name in some]))
            for some in ([name for name, _ in asked], [group[0] for group in groups])
        )
        likeness, found = (vectors @ firsts.T).cpu().max(1)
        right = found == torch.tensor([row for _, row in asked])
        hits, misses = (int(((likeness >= SAME) & some).sum()) for some in (right, ~right))
        parts.append(f"{kind} {hits} right and {misses} wrong of {len(asked)}")
    return ", ".join(parts)
