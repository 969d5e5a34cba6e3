"""Prints transformers' tokens for a prompt, and its logits after each of them in f32 and in bf16, as JSON.

usage: expected.py MODEL PROMPT
"""

import json
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def logits(name: str, tokens: list[int], dtype: torch.dtype) -> list[list[float]]:
    model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
    with torch.inference_mode():
        rows: list[list[float]] = model(torch.tensor([tokens])).logits[0].tolist()
    return rows


def main(name: str, prompt: str) -> None:
    tokens: list[int] = AutoTokenizer.from_pretrained(name)(prompt).input_ids
    exact, rounded = logits(name, tokens, torch.float32), logits(name, tokens, torch.bfloat16)
    json.dump({"tokens": tokens, "f32": exact, "bf16": rounded}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
