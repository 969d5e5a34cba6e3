"""A product and attention in Triton, with TMA, and with their tiles, warps and stages chosen by its autotuner."""

from typing import Any

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

BAND = tl.constexpr(16)


def shape_product(arguments: dict[str, Any]) -> None:
    rows, columns, depth = arguments["ROWS"], arguments["COLUMNS"], arguments["DEPTH"]
    arguments["a"].block_shape = [rows, depth]
    arguments["b"].block_shape = [columns, depth] if arguments["TRANSPOSED"] else [depth, columns]
    arguments["c"].block_shape = [rows, columns]


@triton.autotune(
    [
        triton.Config({"ROWS": r, "COLUMNS": c, "DEPTH": d}, num_warps=warps, num_stages=stages, pre_hook=shape_product)
        for r, c, d, warps, stages in [
            (128, 256, 64, 8, 3),
            (128, 256, 64, 8, 4),
            (128, 128, 64, 4, 4),
            (64, 64, 128, 4, 6),
        ]
    ],
    key=["m", "n", "k", "TRANSPOSED", "FUSED"],
)
@triton.jit
def product_kernel(
    a: tl.tensor_descriptor, b: tl.tensor_descriptor, bias: tl.tensor, c: tl.tensor_descriptor,
    m: tl.tensor, n: tl.tensor, k: tl.tensor, programs: tl.tensor,
    TRANSPOSED: tl.constexpr, FUSED: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr,
) -> None:  # fmt: skip
    down, across = tl.cdiv(m, ROWS), tl.cdiv(n, COLUMNS)
    for number in tl.range(tl.program_id(0), down * across, programs, flatten=True):
        top, within = number // (BAND * across) * BAND, number % (BAND * across)
        height = min(BAND, down - top)
        row, column = (top + within % height) * ROWS, within // height * COLUMNS
        total = tl.zeros([ROWS, COLUMNS], tl.float32)
        for step in range(tl.cdiv(k, DEPTH)):
            right = b.load([column, step * DEPTH]).T if TRANSPOSED else b.load([step * DEPTH, column])
            total = tl.dot(a.load([row, step * DEPTH]), right, total)
        if FUSED:
            columns = column + tl.arange(0, COLUMNS)
            total += tl.load(bias + columns, columns < n).to(tl.float32)[None, :]
            inner = total * (0.7978846 + 0.03567741 * total * total)
            tanh = tl.inline_asm_elementwise("tanh.approx.f32 $0, $1;", "=f,f", [inner], tl.float32, True, 1)
            total = 0.5 * total * (1 + tanh)
        c.store([row, column], total.to(tl.bfloat16))


def product(a: torch.Tensor, b: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    (m, k), n, is_transposed = a.shape, b.shape[1], not b.is_contiguous()
    c = a.new_empty(m, n)
    left, right, out = (TensorDescriptor.from_tensor(x, [16, 16]) for x in (a, b.T if is_transposed else b, c))
    programs = torch.cuda.get_device_properties(0).multi_processor_count
    product_kernel[(programs,)](left, right, bias, out, m, n, k, programs, is_transposed, bias is not None)
    return c


def shape_attention(arguments: dict[str, Any]) -> None:
    for name, rows in [("q", "QUERIES"), ("k", "KEYS"), ("v", "KEYS"), ("out", "QUERIES")]:
        arguments[name].block_shape = [arguments[rows], arguments["D"]]


@triton.jit
def attend(
    state: tl.tuple, query: tl.tensor, k: tl.tensor_descriptor, v: tl.tensor_descriptor,
    base: tl.tensor, row: tl.tensor, start: tl.tensor, end: tl.tensor, scale: tl.tensor,
    MASKED: tl.constexpr, QUERIES: tl.constexpr, KEYS: tl.constexpr,
) -> tl.tuple:  # fmt: skip
    top, total, result = state
    for first in range(start, end, KEYS):
        scores = tl.dot(query, k.load([base + first, 0]).T)
        if MASKED:
            seen = (row + tl.arange(0, QUERIES))[:, None] >= (first + tl.arange(0, KEYS))[None, :]
            scores = tl.where(seen, scores, float("-inf"))
        new_top = tl.maximum(top, tl.max(scores, 1) * scale)
        weights, shrink = tl.exp2(scores * scale - new_top[:, None]), tl.exp2(top - new_top)
        top, total = new_top, total * shrink + tl.sum(weights, 1)
        result = tl.dot(weights.to(tl.bfloat16), v.load([base + first, 0]), result * shrink[:, None])
    return top, total, result


@triton.autotune(
    [
        triton.Config({"QUERIES": q, "KEYS": k}, num_warps=warps, num_stages=stages, pre_hook=shape_attention)
        for q, k, warps, stages in [(128, 128, 8, 2), (128, 128, 8, 3), (128, 64, 8, 3), (64, 64, 4, 3)]
    ],
    key=["n", "D", "CAUSAL"],
)
@triton.jit
def attention_kernel(
    q: tl.tensor_descriptor, k: tl.tensor_descriptor, v: tl.tensor_descriptor, out: tl.tensor_descriptor,
    n: tl.tensor, scale: tl.tensor,
    D: tl.constexpr, CAUSAL: tl.constexpr, QUERIES: tl.constexpr, KEYS: tl.constexpr,
) -> None:  # fmt: skip
    base, row = tl.program_id(1) * n, (tl.num_programs(0) - 1 - tl.program_id(0)) * QUERIES
    query = q.load([base + row, 0])
    top = tl.full([QUERIES], float("-inf"), tl.float32)
    state = top, tl.zeros([QUERIES], tl.float32), tl.zeros([QUERIES, D], tl.float32)
    state = attend(state, query, k, v, base, row, 0, row if CAUSAL else n, scale, False, QUERIES, KEYS)
    if CAUSAL:
        state = attend(state, query, k, v, base, row, row, row + QUERIES, scale, True, QUERIES, KEYS)
    _, total, result = state
    out.store([base + row, 0], (result / total[:, None]).to(tl.bfloat16))


def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, is_causal: bool) -> torch.Tensor:
    """The tokens must be a multiple of 128."""
    (heads, n, features), out = q.shape, torch.empty_like(q)
    tensors = [TensorDescriptor.from_tensor(x.view(-1, features), [16, 16]) for x in (q, k, v, out)]
    attention_kernel[lambda chosen: (n // chosen["QUERIES"], heads)](
        *tensors, n, 1.442695 / features**0.5, features, is_causal
    )
    return out
