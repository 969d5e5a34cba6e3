"""The baseline: PyTorch's softmax of each row."""

from collections.abc import Callable

import torch


def prepare(size: list[int], items: torch.Tensor) -> Callable[[], torch.Tensor]:
    matrix = items.view(size[0], size[1])
    return lambda: torch.softmax(matrix, dim=1)
