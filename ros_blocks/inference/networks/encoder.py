"""The pretrained encoder that the language models stand on. It is not shipped, but cached."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ros_blocks.inference.hub import pretrained
from ros_blocks.inference.networks.packing import pack_for_speed
from ros_blocks.inference.tracing import Traced
from ros_blocks.world.errors import InputError

DEFAULT_BASE = "sentence-transformers/all-MiniLM-L6-v2"
_PIECES_A_WORD = 6


class Base(nn.Module):
    """Any transformers encoder, by hub name or folder, read a word at a time."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model, self._tokenizer = pretrained(name, "language_base", _load)
        self.width: int = self.model.config.hidden_size
        self._longest = getattr(self.model.config, "max_position_embeddings", 512) - 2
        # Whatever the tokenizer puts before and after a text.
        marked = self._tokenizer(["a"], is_split_into_words=True)
        ids, is_word = marked["input_ids"], [word is not None for word in marked.word_ids()]
        first = is_word.index(True)
        self._opening, self._closing = ids[:first], ids[first + sum(is_word) :]
        self._pieces: dict[str, list[int]] = {}
        self._traced: Traced | None = None

    @property
    def signature(self) -> float:
        """Tells one pretrained model from another."""
        return round(float(self.model.get_input_embeddings().weight[:256].detach().abs().mean()), 6)

    def speed_up(self) -> None:
        """For inference only: the weights must not change or move afterwards."""
        pack_for_speed(self)
        # Some other encoders take other branches for long passages, which a trace would miss.
        if self.model.config.model_type == "bert":
            words = self.model.get_input_embeddings().weight.detach()
            self._traced = Traced(_OnePassage(self.model), [words[None, :7]], [words[None, 7:18]])

    def is_a_word(self, word: str) -> bool:
        """Whether it is common enough to be in the base's vocabulary."""
        return len(self._pieces_of(word)) == 1

    def length_of(self, words: Sequence[str]) -> int:
        """In pieces, which is what takes time."""
        return len(self._row(words)[0])

    def words(self) -> list[str]:
        """The plain words in its vocabulary."""
        pieces = self._tokenizer.get_vocab()
        return sorted(
            word for word in pieces if word.isascii() and word.isalpha() and len(word) > 2
        )

    def forward(self, passages: Sequence[Sequence[str]], extra: Tensor | None = None) -> Tensor:
        """(passages, words, width): the mean state of each word's pieces, and 0 on padding.

        `extra`, of that same shape, is added to the words' embeddings.
        """
        rows = [self._row(words) for words in passages]
        length = max(len(ids) for ids, _ in rows)
        device = self.model.device
        ids = torch.tensor([ids + [0] * (length - len(ids)) for ids, _ in rows], device=device)
        owners = torch.tensor([own + [-2] * (length - len(own)) for _, own in rows], device=device)
        places = torch.arange(max(map(len, passages)), device=device)
        belongs = (owners[:, None] == places[:, None]).float()
        vectors = self.model.get_input_embeddings()(ids)
        if extra is not None:
            vectors = vectors + belongs.mT @ extra
        if self._traced and len(passages) == 1:
            (states,) = self._traced(vectors)
        else:
            mask = None if len(passages) == 1 else (owners > -2).long()
            states = self.model(inputs_embeds=vectors, attention_mask=mask).last_hidden_state
        return belongs @ states / belongs.sum(2, keepdim=True).clamp(min=1)

    def _row(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """Piece ids, and for each the place of its word, or -1."""
        # A passage that is too long in pieces keeps every word, and fewer pieces of each.
        for most in range(_PIECES_A_WORD, 0, -1):
            pieces = [self._pieces_of(word)[:most] for word in words]
            ids = [*self._opening, *(piece for some in pieces for piece in some), *self._closing]
            if len(ids) <= self._longest:
                break
        owners = [place for place, some in enumerate(pieces) for _ in some]
        return ids, [-1] * len(self._opening) + owners + [-1] * len(self._closing)

    def _pieces_of(self, word: str) -> list[int]:
        if word not in self._pieces:
            if len(self._pieces) > 100_000:
                self._pieces.clear()
            pieces = self._tokenizer.encode(f" {word}", add_special_tokens=False)
            self._pieces[word] = pieces or [self._tokenizer.unk_token_id]
        return self._pieces[word]


class _OnePassage(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, vectors: Tensor) -> tuple[Tensor]:
        return (self.model(inputs_embeds=vectors).last_hidden_state,)


class OnABase(nn.Module):
    """A network whose stored weights leave out what is frozen in its base.

    `signature` is that of the base that the weights were trained on.
    """

    def __init__(self, base: str, signature: float | None) -> None:
        super().__init__()
        self.base = Base(base)
        self._frozen: set[str] = set()
        if signature is not None and abs(self.base.signature - signature) > 2e-6:
            raise InputError(
                f"{base} is not the encoder that the language models were trained on; "
                "correct language_base, or train them on it"
            )

    def leave_out_frozen(self) -> None:
        named = self.base.named_parameters("base")
        self._frozen = {name for name, value in named if not value.requires_grad}

    def train(self, mode: bool = True) -> Any:
        super().train(mode)
        # Dropout in a frozen base would take a tenth of the time.
        self.base.train(mode and not self._frozen)
        return self

    def state_dict(self, *args: Any, **options: Any) -> Any:
        whole = super().state_dict(*args, **options)
        return {name: value for name, value in whole.items() if name not in self._frozen}

    def load_state_dict(self, state_dict: Any, strict: bool = True, assign: bool = False) -> Any:
        frozen = {name: v for name, v in super().state_dict().items() if name in self._frozen}
        return super().load_state_dict(frozen | dict(state_dict), strict, assign)


def _load(transformers: Any, source: str, offline: bool) -> tuple[Any, Any]:
    model = transformers.AutoModel.from_pretrained(
        source, local_files_only=offline, use_safetensors=True
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        source, local_files_only=offline, add_prefix_space=True
    )
    if len(tokenizer) < 20:
        raise OSError("its tokenizer files are missing")
    return model.float().eval(), tokenizer


if __name__ == "__main__":
    try:
        Base(DEFAULT_BASE)
    except InputError as error:
        # Set-up goes on, since perception needs no encoder.
        print(f"ros_blocks: {error}", file=sys.stderr)
