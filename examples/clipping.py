"""Clipping belongs after unscaling, where gradients have their true size."""

import ampkit
from ampkit import nn

net = nn.Sequential(nn.Linear(32, 128), nn.ReLU(), nn.Linear(128, 8))
optimizer = ampkit.optim.SGD(net.parameters(), lr=0.5, momentum=0.9)
scaler = ampkit.amp.GradScaler("cpu")
x, target = ampkit.randn(64, 32), ampkit.randn(64, 8)

for step in range(60):
    with ampkit.autocast("cpu", ampkit.float16):
        loss = nn.functional.mse_loss(net(x), target)
    scaler.scale(loss).backward()

    scaler.unscale_(optimizer)
    norm = nn.utils.clip_grad_norm_(net.parameters(), max_norm=0.1)

    scaler.step(optimizer)  # knows that the gradients are unscaled already
    scaler.update()
    optimizer.zero_grad()
    if step % 10 == 0:
        print(f"step {step:2}  loss {loss:.4f}  norm before clipping {norm:.3f}")
