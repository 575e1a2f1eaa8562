"""PyTorch's mixed-precision loop. Only the import is ampkit's."""

import ampkit as torch

device = "cuda" if torch.cuda.is_available() else "cpu"
torch.set_default_device(device)
torch.manual_seed(1)

net = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(), torch.nn.Linear(256, 256))
loss_fn = torch.nn.MSELoss()
optimizer = torch.optim.AdamW(net.parameters(), lr=3e-3)
scaler = torch.amp.GradScaler(device)
batches = [(torch.randn(64, 256), torch.randn(64, 256)) for _ in range(4)]

for epoch in range(1, 21):
    for x, target in batches:
        with torch.autocast(device_type=device, dtype=torch.float16):
            output = net(x)
            assert output.dtype is torch.float16
            loss = loss_fn(output, target)
            assert loss.dtype is torch.float32

        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(net.parameters(), max_norm=0.1)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad(set_to_none=True)
    print(f"epoch {epoch:2}  loss {loss.item():.4f}  scale {scaler.get_scale():g}")

# A checkpoint holds all three, so that training resumes with the same scale.
saved = {
    "model": net.state_dict(),
    "optimizer": optimizer.state_dict(),
    "scaler": scaler.state_dict(),
}
net.load_state_dict(saved["model"])
optimizer.load_state_dict(saved["optimizer"])
scaler.load_state_dict(saved["scaler"])
