"""A compiled loss. With --dot it prints nothing but its graph, for Graphviz."""

import sys

import ampkit as torch
from ampkit import nn

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 10, bias=False))
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
x, labels = torch.randn(32, 64), torch.randint(10, (32,))


@torch.compile(fullgraph=True)
def loss(x: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cpu"):
        return nn.functional.cross_entropy(model(x), labels)


draws = "--dot" in sys.argv
for step in range(20):
    value = loss(x, labels)
    value.backward()
    optimizer.step()
    optimizer.zero_grad()
    if step % 5 == 0 and not draws:
        print(f"step {step:2}  loss {value:.4f}")

(trace,) = loss.traces
print(trace.dot() if draws else trace)
