"""GPT-2 small in PyTorch, on seeded weights. main.rs runs this, and then does the same work.

usage: peer.py FOLDER

Saves the model in FOLDER as a checkpoint. Prints, as JSON, the tokens and a measurement each of the prefill and of the
decode step after it.
"""

import json
import statistics
import sys
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TypedDict

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

LAYERS, HEADS, WIDTH, POSITIONS, VOCABULARY = 12, 12, 768, 1024, 50257
PROMPT = 512
# As in main.rs.
ROUNDS, REPLAYS = 15, 20
# PyTorch gets the fastest of these for each case.
ATTENTION = {
    "default": None,
    "flash": SDPBackend.FLASH_ATTENTION,
    "cuDNN": SDPBackend.CUDNN_ATTENTION,
    "efficient": SDPBackend.EFFICIENT_ATTENTION,
}


class Measurement(TypedDict):
    milliseconds: float
    attention: str
    logits: list[float]
    exact_logits: list[float]


def seeded_weights() -> dict[str, Tensor]:
    """In a checkpoint's layout. Their spread gives scores of a few units, so that attention is far from uniform."""

    def normal(*shape: int, mean: float = 0.0, spread: float = 0.05) -> Tensor:
        return (mean + spread * torch.randn(shape, device="cuda")).bfloat16()

    weights = {"wte.weight": normal(VOCABULARY, WIDTH), "wpe.weight": normal(POSITIONS, WIDTH)}
    for name in ["ln_f", *(f"h.{layer}.ln_{norm}" for layer in range(LAYERS) for norm in (1, 2))]:
        weights |= {f"{name}.weight": normal(WIDTH, mean=1.0), f"{name}.bias": normal(WIDTH)}
    shapes = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for layer in range(LAYERS):
        for name, (inputs, outputs) in shapes.items():
            weights[f"h.{layer}.{name}.weight"] = normal(inputs * WIDTH, outputs * WIDTH)
            weights[f"h.{layer}.{name}.bias"] = normal(outputs * WIDTH)
    return weights


class Model:
    def __init__(self, weights: dict[str, Tensor], dtype: torch.dtype) -> None:
        self.weights = {name: (w.t() if ".c_" in name else w).to(dtype).contiguous() for name, w in weights.items()}
        # cuBLAS's fastest kernels need aligned sizes.
        self.head = F.pad(self.weights["wte.weight"], (0, 0, 0, -VOCABULARY % 64))
        self.cache = torch.zeros(LAYERS, 2, 1, HEADS, POSITIONS, WIDTH // HEADS, dtype=dtype, device="cuda")

    def linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def norm(self, name: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, (WIDTH,), self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def forward(self, tokens: Tensor, first: int) -> Tensor:
        """The logits after a prompt, or after one token at the position `first`.

        The position is fixed in a captured graph, which spares PyTorch a mask and the unused part of the cache.
        """
        count = len(tokens)
        end = first + count
        x = F.embedding(tokens, self.weights["wte.weight"]) + self.weights["wpe.weight"][first:end]
        for layer, cache in enumerate(self.cache):
            qkv = self.linear(f"h.{layer}.attn.c_attn", self.norm(f"h.{layer}.ln_1", x))
            qkv = qkv.view(1, count, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
            cache[:, :, :, first:end] = qkv[1:]
            keys, values = cache[:, :, :, :end]
            attended = F.scaled_dot_product_attention(qkv[0], keys, values, is_causal=count > 1)
            x = x + self.linear(f"h.{layer}.attn.c_proj", attended.transpose(1, 2).reshape(count, WIDTH))
            hidden = self.linear(f"h.{layer}.mlp.c_fc", self.norm(f"h.{layer}.ln_2", x))
            x = x + self.linear(f"h.{layer}.mlp.c_proj", F.gelu(hidden, approximate="tanh"))
        return F.linear(self.norm("ln_f", x[-1:]), self.head)[0, :VOCABULARY]


def time_in_graph(work: Callable[[], Tensor]) -> tuple[float, list[float]]:
    """The median milliseconds of a replay, and the result."""
    for _ in range(3):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()
    times = []
    for _ in range(ROUNDS):
        start, end = torch.Event("cuda", enable_timing=True), torch.Event("cuda", enable_timing=True)
        # An untimed replay keeps the GPU busy while the timed ones are queued.
        graph.replay()
        start.record()
        for _ in range(REPLAYS):
            graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / REPLAYS)
    return statistics.median(times), result.tolist()


def measure(model: Model, exact: Model, tokens: Tensor, first: int) -> Measurement:
    exact_logits = exact.forward(tokens, first).tolist()
    found: list[Measurement] = []
    for name, backend in ATTENTION.items():
        try:
            with warnings.catch_warnings(action="ignore"), nullcontext() if backend is None else sdpa_kernel(backend):
                time, logits = time_in_graph(lambda: model.forward(tokens, first))
        except RuntimeError as error:
            if backend is None:
                raise
            print(f"PyTorch cannot use {name} attention here: {error}", file=sys.stderr)
            continue
        found.append({"milliseconds": time, "attention": name, "logits": logits, "exact_logits": exact_logits})
    return min(found, key=lambda measurement: measurement["milliseconds"])


def main(folder: Path) -> None:
    torch.manual_seed(0)
    weights = seeded_weights()
    save_file(weights, folder / "model.safetensors")
    config = {"n_layer": LAYERS, "n_head": HEADS, "n_embd": WIDTH, "n_positions": POSITIONS, "vocab_size": VOCABULARY}
    (folder / "config.json").write_text(json.dumps(config))

    tokens = torch.randint(VOCABULARY, (PROMPT + 1,), device="cuda")
    model, exact = Model(weights, torch.bfloat16), Model(weights, torch.float32)
    report = {
        "version": torch.__version__,
        "tokens": tokens.tolist(),
        "prefill": measure(model, exact, tokens[:PROMPT], 0),
        "decode": measure(model, exact, tokens[PROMPT:], PROMPT),
    }
    json.dump(report, sys.stdout)


if __name__ == "__main__":
    with torch.inference_mode():
        main(Path(sys.argv[1]))
