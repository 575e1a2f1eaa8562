"""Several small batches make one step. The scale must stay the same until that step."""

import ampkit
from ampkit import nn

net = nn.Sequential(nn.Linear(32, 128), nn.ReLU(), nn.Linear(128, 8))
optimizer = ampkit.optim.AdamW(net.parameters(), lr=1e-2)
scaler = ampkit.amp.GradScaler("cpu")
batches = [(ampkit.randn(16, 32), ampkit.randn(16, 8)) for _ in range(4)]

for step in range(40):
    total = 0.0
    for x, target in batches:
        with ampkit.autocast("cpu", ampkit.float16):
            loss = nn.functional.mse_loss(net(x), target) / len(batches)
        scaler.scale(loss).backward()  # adds to the scaled gradients
        total += loss.item()

    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad()
    if step % 10 == 0:
        print(f"step {step:2}  loss {total:.4f}")
