import torch

from ros_blocks.inference.networks.encoder import DEFAULT_BASE, Base
from ros_blocks.language.words import split_words


def test_speeding_an_encoder_up_keeps_what_it_computes():
    encoder = Base(DEFAULT_BASE).requires_grad_(False)
    order = split_words("Put the small red block 2 cm to the left of the blue one.")
    batches = [order[:1]], [order], [order * 20], [order, order[:4]]
    before = [encoder(batch) for batch in batches]
    encoder.speed_up()
    torch.testing.assert_close([encoder(batch) for batch in batches], before, atol=0.02, rtol=0)
    if "fbgemm" in torch.backends.quantized.supported_engines:
        assert not any(isinstance(layer, torch.nn.Linear) for layer in encoder.modules())
