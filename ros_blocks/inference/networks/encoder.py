"""The pretrained encoder that the language models stand on. It is not shipped, but cached."""

from __future__ import annotations

from functools import partial
from typing import Any

from torch import Tensor, nn

from ros_blocks.inference.hub import pretrained
from ros_blocks.inference.tokens import Pieces
from ros_blocks.inference.weights import is_same_base
from ros_blocks.world.errors import InputError


class Base(nn.Module):
    """Any transformers encoder, by hub name or folder, read a word at a time.

    With `layers`, only that many of its first ones are kept.
    """

    def __init__(self, name: str, layers: int = 0) -> None:
        super().__init__()
        self.model, tokenizer = pretrained(name, "language_base", partial(_load, layers))
        self.width: int = self.model.config.hidden_size
        marked = tokenizer(["a"], is_split_into_words=True)
        ids, is_word = marked["input_ids"], [word is not None for word in marked.word_ids()]
        first = is_word.index(True)
        self.pieces = Pieces(
            tokenizer.backend_tokenizer.to_str(),
            ids[:first],
            ids[first + sum(is_word) :],
            tokenizer.unk_token_id,
            getattr(self.model.config, "max_position_embeddings", 512) - 2,
        )

    def forward(
        self, ids: Tensor, owners: Tensor, places: Tensor, extra: Tensor | None = None
    ) -> Tensor:
        """(passages, words, width): the mean state of each word's pieces, and 0 on padding.

        `places` counts the words from 0. `extra` is added to their embeddings.
        """
        belongs = (owners[:, None] == places[:, None]).float()
        vectors = self.model.get_input_embeddings()(ids).float()
        if extra is not None:
            vectors = vectors + belongs.transpose(1, 2) @ extra
        states = self.model(inputs_embeds=vectors, attention_mask=(owners > -2).long())[0]
        return belongs @ states / belongs.sum(2, keepdim=True).clamp(min=1)

    @property
    def signature(self) -> float:
        """Tells one pretrained model from another."""
        return round(float(self.model.get_input_embeddings().weight[:256].detach().abs().mean()), 6)


class OnABase(nn.Module):
    """A network whose stored weights leave out what is frozen in its base.

    `signature` is that of the base that the weights were trained on.
    """

    in_int8: tuple[str, ...] = ()
    """The parts that a CPU runs in 8 bits. A passage's states then depend a little on the others
    in its batch, so this is for networks that read one at a time."""

    def __init__(self, base: str, signature: float | None, layers: int = 0) -> None:
        super().__init__()
        self.base = Base(base, layers)
        self._frozen: set[str] = set()
        if not is_same_base(self.base.signature, signature):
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


def _load(layers: int, transformers: Any, source: str, options: dict[str, Any]) -> tuple[Any, Any]:
    config = transformers.AutoConfig.from_pretrained(source, **options)
    if layers:
        # transformers would make up the others at random, and anew at each load.
        if layers > (most := config.num_hidden_layers):
            raise InputError(
                f"{layers} layers are wanted, and {source} has only {most}; "
                "correct language_base, or train with fewer --layers"
            )
        config.num_hidden_layers = layers
    model = transformers.AutoModel.from_pretrained(
        source, config=config, use_safetensors=True, **options
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, add_prefix_space=True, **options)
    if len(tokenizer) < 20:
        raise OSError("its tokenizer files are missing")
    return model.float().eval(), tokenizer
