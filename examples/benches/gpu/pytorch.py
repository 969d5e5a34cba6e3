"""Runs and times a baseline in PyTorch on request. pytorch.rs is the other end of the pipes.

The argument is a JSON array: the baseline's script, the case's size, its inputs' lengths, and the launches in a batch.
In: the inputs as raw f32; then a byte for each batch.
Out: the result as raw f32; then each batch's milliseconds per launch, as a raw f64.
"""

import json
import struct
import sys
from typing import Any

import torch

script, size, lengths, launches = json.loads(sys.argv[1])
requests: Any = sys.stdin.buffer


def receive(length: int) -> torch.Tensor:
    tensor = torch.empty(length, dtype=torch.float32)
    if requests.readinto(tensor.numpy()) != tensor.nbytes:
        sys.exit("the input was cut short")
    return tensor.cuda()


def reply(data: bytes | memoryview) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


baseline: dict[str, Any] = {}
exec(script, baseline)  # noqa: S102 (the script is embedded in the benchmark)
launch = baseline["prepare"](size, *map(receive, lengths))
reply(launch().cpu().numpy().data)

while requests.read(1):
    start = torch.cuda.Event(enable_timing=True)
    end = torch.cuda.Event(enable_timing=True)
    # As in timing.rs: an untimed launch keeps the GPU busy while the timed ones are queued.
    launch()
    start.record()
    for _ in range(launches):
        launch()
    end.record()
    end.synchronize()
    reply(struct.pack("<d", start.elapsed_time(end) / launches))
