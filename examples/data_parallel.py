"""The usual loop on several ranks: mpirun -n 2 python data_parallel.py. It also runs alone."""

import ampkit as torch
import ampkit.distributed as dist

dist.init_process_group()
rank, ranks = dist.get_rank(), dist.get_world_size()

torch.manual_seed(1)
net = torch.nn.Sequential(
    torch.nn.Linear(64, 256), torch.nn.ReLU(), torch.nn.Dropout(0.1), torch.nn.Linear(256, 64)
)
model = torch.nn.parallel.DistributedDataParallel(net, exchange_dtype=torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
scaler = torch.amp.GradScaler("cpu")

# All ranks draw the same batch and keep a part of it. The parts need not be of one size.
batch = torch.randn(100, 64)
x = batch[rank::ranks]

for step in range(1, 61):
    with torch.autocast("cpu", dtype=torch.float16):
        loss = torch.nn.functional.mse_loss(model(x), x)
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad()

    if step == 1 or step % 10 == 0:
        whole_loss = loss.detach() * len(x) / len(batch)
        dist.all_reduce(whole_loss)
        if rank == 0:
            print(f"step {step:2}  loss {whole_loss.item():.4f}  on {ranks} ranks")
