# One of PyTorch's row operations, run and timed on request. torch.rs is the other end of the pipes.
#
# Arguments: the operation, rows, columns, epsilon, and the launches in a batch.
# In: the input, weight and bias as raw f32; then a byte for each batch.
# Out: the result as raw f32; then each batch's milliseconds per launch, as a raw f64.
import struct
import sys

import torch

name, rows, columns = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
epsilon, launches = float(sys.argv[4]), int(sys.argv[5])
requests, replies = sys.stdin.buffer, sys.stdout.buffer


def receive(*shape):
    tensor = torch.empty(shape, dtype=torch.float32)
    if requests.readinto(tensor.numpy()) != tensor.nbytes:
        sys.exit("the input was cut short")
    return tensor.cuda()


def reply(data):
    replies.write(data)
    replies.flush()


x, weight, bias = receive(rows, columns), receive(columns), receive(columns)
launch = {
    "softmax": lambda: torch.softmax(x, dim=1),
    "layer_norm": lambda: torch.nn.functional.layer_norm(x, (columns,), weight, bias, epsilon),
}[name]
reply(launch().cpu().numpy())

while requests.read(1):
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    # As in timing.rs: an untimed launch keeps the GPU busy while the timed ones are queued.
    launch()
    start.record()
    for _ in range(launches):
        launch()
    end.record()
    end.synchronize()
    reply(struct.pack("<d", start.elapsed_time(end) / launches))
