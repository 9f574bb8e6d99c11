import copy

import pytest
import torch
from torch.nn.functional import pad

from ros_blocks.research.paper.convolutions import Convolutions


@pytest.mark.parametrize("layers", [4, 1])
@pytest.mark.parametrize("training", [True, False])
def test_the_live_form_agrees_with_the_dense_one_in_outputs_and_gradients(layers, training):
    torch.manual_seed(0)
    dense = Convolutions(layers).double().train(training)
    for norm in dense.norms:
        torch.nn.init.normal_(norm.bias)
    live = copy.deepcopy(dense)
    # Each row: a block in a corner, one stacked, one alone; and an empty world.
    cells = torch.zeros(2, layers, 64, 64, dtype=torch.double)
    cells[0, 0, :4, -5:] = cells[0, -1, 2:7, -8:-3] = cells[0, 0, 30:35, 20:24] = 1
    shares, operation = torch.rand(cells.shape).double(), torch.randn(2, 32).double()
    results = []
    for form, module in (dense.dense, dense), (live.live, live):
        inputs = shares.clone().requires_grad_(), operation.clone().requires_grad_()
        poses = form(cells * inputs[0], inputs[1])
        gradients = torch.autograd.grad(poses.sin().sum(), [*inputs, *module.parameters()])
        statistics = [buffer for buffer in module.norms.buffers() if buffer.dim()]
        results.append([poses, *gradients, *statistics])
    torch.testing.assert_close(*results, atol=1e-7, rtol=1e-6)


def test_folding_the_operation_into_the_kernel_is_the_papers_outer_product():
    torch.manual_seed(0)
    model = Convolutions(4).double()
    attention, operation = torch.rand(2, 4, 64, 64).double(), torch.randn(2, 32).double()
    hidden = attention[:, None] * operation[..., None, None, None]
    for layer, reach in (model.first, 2), (model.second, 1):
        hidden = layer(pad(hidden, (*[reach] * 4, 1, 2))).tanh()
    offset, confidence = model.last(hidden).flatten(2).transpose(1, 2).split(4, -1)
    published = (confidence.softmax(1) * (model.grid.flatten(0, 2) + offset * model.unit)).sum(1)
    torch.testing.assert_close(model.dense(attention, operation), published)
