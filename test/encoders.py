"""A pretrained encoder other than the default one, which is small enough to cost no time."""

import torch
import transformers

from ros_blocks.inference.hub import DEFAULT_BASE


def tiny_encoder(folder):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(**sizes, intermediate_size=16)
    transformers.BertModel(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(DEFAULT_BASE).save_pretrained(folder)
    return folder
