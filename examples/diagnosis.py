"""Trains one model in three ways, two of them flawed, and writes a report that tells why.

Usage: python diagnosis.py [report.html]
"""

import sys

import ampkit
from ampkit import nn
from ampkit.monitor import Monitor, save_report
from ampkit.nn import functional as F

STEPS = 600
LOSS_WEIGHT = 5e-4  # a small term of a larger loss, say


def train(name: str, dtype: ampkit.dtype, scaled: bool, weights: ampkit.dtype) -> Monitor:
    ampkit.manual_seed(0)
    teacher = ampkit.randn(16, 8) / 8
    model = nn.Sequential()
    model.add_module("embed", nn.Linear(16, 64))
    model.add_module("norm", nn.LayerNorm(64))
    model.add_module("mix", nn.Sequential(nn.Linear(64, 64), nn.GELU()))
    model.add_module("head", nn.Linear(64, 8))
    model.to(weights)
    optimizer = ampkit.optim.AdamW(model.parameters(), lr=1e-3, eps=1e-12)
    scaler = ampkit.GradScaler("cpu", init_scale=2.0**28, growth_interval=40, enabled=scaled)
    monitor = Monitor(model, every=50, scaler=scaler, name=name)

    for step in range(STEPS):
        x = ampkit.randn(128, 16)
        with monitor:
            with ampkit.autocast("cpu", dtype):
                loss = F.mse_loss(model(x), (x @ teacher).tanh())
            scaler.scale(loss * LOSS_WEIGHT).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
        monitor.record(loss)
        if step in (0, STEPS - 1):
            print(f"step {step + 1:3}  loss {loss:.4f}")
    print(f"{name}: {monitor.summary()}\n")
    return monitor


monitors = [
    train("fp16 with a scaler", ampkit.float16, True, ampkit.float32),
    train("bf16 weights", ampkit.bfloat16, False, ampkit.bfloat16),
    train("fp16 without a scaler", ampkit.float16, False, ampkit.float32),
]
if len(sys.argv) > 1:
    save_report(sys.argv[1], monitors, "One model, trained three ways")
