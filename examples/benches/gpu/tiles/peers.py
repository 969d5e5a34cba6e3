"""Runs and times the peers of the kernels on tensor cores. mod.rs is the other end of the pipes.

Each request and each reply is a line of JSON. A case has two sides: the library through PyTorch, and Triton.
"""

import json
import sys
from collections.abc import Callable
from math import prod

import torch
import triton
import triton_kernels
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Side = Callable[[], torch.Tensor]

# About two milliseconds, in which the host queues a whole batch.
PAUSE_CYCLES = 4_000_000


def random(shape: list[int], seed: int, scale: float = 1.0) -> torch.Tensor:
    """The numbers of `randomise` in mod.rs."""
    bits = torch.arange(prod(shape), device="cuda") + (seed << 28)
    for _ in range(3):
        bits = (bits ^ bits >> 15) * 0x2C1B3C6D & 0xFFFFFFFF
    total = (bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24)
    return ((total - 510) * (scale / 128)).bfloat16().reshape(shape)


def product(size: list[int], is_transposed: bool, is_fused: bool) -> list[Side]:
    batches, m, n, k = size
    a, bias = random([batches, m, k], 0), random([n], 2)
    b = random([batches, n, k], 1, 1 / 64).mT if is_transposed else random([batches, k, n], 1, 1 / 64)
    if batches > 1:
        return [lambda: torch.bmm(a, b)]
    a, b = a[0], b[0]
    if is_fused:
        return [
            lambda: functional.gelu(functional.linear(a, b.T, bias), approximate="tanh"),
            lambda: triton_kernels.product(a, b, bias),
        ]
    sides: list[Side] = [lambda: torch.mm(a, b), lambda: triton_kernels.product(a, b, None)]
    # TMA cannot store rows of an odd length.
    return sides if n % 8 == 0 else sides[:1]


def attention(shape: list[int], is_causal: bool) -> list[Side]:
    q, k, v = (random([1, *shape], seed) for seed in range(3))

    def cudnn() -> torch.Tensor:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal)

    sides: list[Side] = [cudnn, lambda: triton_kernels.attention(q[0], k[0], v[0], is_causal)]
    return sides if shape[1] % 128 == 0 else sides[:1]


def milliseconds(side: Side, launches: int) -> float:
    """As in timing.rs: the stream waits while a batch is queued, and an untimed launch warms the caches."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    side()
    torch.cuda._sleep(PAUSE_CYCLES)
    side()
    start.record()
    for _ in range(launches):
        side()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end) / launches)


def main() -> None:
    sides: list[Side] = []
    for line in sys.stdin:
        reply: object
        match json.loads(line):
            case ["prepare", [kind, *arguments], every]:
                sides = product(*arguments) if kind == "product" else attention(*arguments)
                reply = [side().flatten()[::every].tolist() for side in sides]
            case ["time", side, launches]:
                reply = milliseconds(sides[side], launches)
            case _:
                cudnn = torch.backends.cudnn.version()
                reply = f"PyTorch {torch.__version__}, cuDNN {cudnn} and Triton {triton.__version__}"
        print(json.dumps(reply), flush=True)


main()
