"""Two models, two losses and two optimizers share one scaler, which is updated once."""

import ampkit
from ampkit import nn

encoder, decoder = nn.Linear(32, 32), nn.Linear(32, 32)
optimizers = [ampkit.optim.Adam(model.parameters(), lr=1e-2) for model in (encoder, decoder)]
scaler = ampkit.amp.GradScaler("cpu")
x = ampkit.randn(64, 32)

for step in range(60):
    with ampkit.autocast("cpu", ampkit.float16):
        code = encoder(x)
        rebuilding = nn.functional.mse_loss(decoder(code), x)
        size = 0.01 * nn.functional.mse_loss(code, ampkit.zeros_like(code))

    scaler.scale(rebuilding).backward(retain_graph=True)  # the losses share the encoder's graph
    scaler.scale(size).backward()

    for optimizer in optimizers:
        scaler.step(optimizer)  # each skips its step on its own gradients alone
        optimizer.zero_grad()
    scaler.update()
    if step % 10 == 0:
        print(f"step {step:2}  loss {rebuilding + size:.4f}")
