"""A penalty on the gradients' norm. They are taken scaled, so that they do not underflow."""

import ampkit
from ampkit import nn

net = nn.Sequential(nn.Linear(32, 128), nn.Tanh(), nn.Linear(128, 8))
optimizer = ampkit.optim.AdamW(net.parameters(), lr=1e-2)
scaler = ampkit.amp.GradScaler("cpu", init_scale=1024)
x, target = ampkit.randn(64, 32), ampkit.randn(64, 8)

for step in range(80):
    with ampkit.autocast("cpu", ampkit.float16):
        loss = nn.functional.mse_loss(net(x), target)

    # No optimizer owns these, so unscaling them is an ordinary division.
    scaled = ampkit.autograd.grad(scaler.scale(loss), list(net.parameters()), create_graph=True)
    gradients = [gradient / scaler.get_scale() for gradient in scaled]
    penalty = ampkit.stack([gradient.pow(2).sum() for gradient in gradients]).sum().sqrt()

    scaler.scale(loss + 0.1 * penalty).backward()
    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad()
    if step % 10 == 0:
        print(f"step {step:2}  loss {loss:.4f}  penalty {penalty:.4f}")
