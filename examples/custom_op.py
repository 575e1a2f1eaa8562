"""An op of your own that needs float32: exp overflows float16 from 11.1."""

from typing import Any

import ampkit
from ampkit import nn
from ampkit.amp import custom_bwd, custom_fwd


class Softplus(ampkit.autograd.Function):
    @staticmethod
    @custom_fwd(device_type="cpu", cast_inputs=ampkit.float32)
    def forward(ctx: Any, x: ampkit.Tensor) -> ampkit.Tensor:
        ctx.save_for_backward(x)
        return (1 + x.exp()).log()

    @staticmethod
    @custom_bwd(device_type="cpu")
    def backward(ctx: Any, grad: ampkit.Tensor) -> Any:
        (x,) = ctx.saved_tensors
        return grad * x.sigmoid()


first, second = nn.Linear(32, 128), nn.Linear(128, 8)
optimizer = ampkit.optim.AdamW([*first.parameters(), *second.parameters()], lr=3e-3)
scaler = ampkit.amp.GradScaler("cpu")
x, target = 8 * ampkit.randn(64, 32), ampkit.randn(64, 8)

for step in range(60):
    with ampkit.autocast("cpu", ampkit.float16):
        loss = nn.functional.mse_loss(second(Softplus.apply(first(x))), target)
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad()
    if step % 10 == 0:
        print(f"step {step:2}  loss {loss:.4f}")
