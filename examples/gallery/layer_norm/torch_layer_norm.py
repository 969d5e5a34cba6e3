"""The baseline: PyTorch's layer norm of each row."""

from collections.abc import Callable

import torch


def prepare(
    size: list[int], items: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor
) -> Callable[[], torch.Tensor]:
    matrix, row = items.view(size[0], size[1]), (size[1],)
    return lambda: torch.nn.functional.layer_norm(matrix, row, weight, bias, 1e-5)
