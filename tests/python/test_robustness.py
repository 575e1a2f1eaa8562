"""Misuse gives exceptions, and long runs do not grow. Each runs apart, so a crash is a failure."""

from pathlib import Path

from support import run_python


def test_no_call_with_odd_arguments_crashes():
    calls = run_python(
        f"import runpy; runpy.run_path({str(Path(__file__).parent / 'odd_calls.py')!r})"
    )
    assert int(calls) > 20000


def test_threads_fighting_over_one_model_do_not_crash():
    run_python("""
        import ampkit, threading
        net = ampkit.nn.Linear(64, 64)
        optimizer, scaler = ampkit.optim.Adam(net.parameters()), ampkit.GradScaler("cpu")
        ampkit.set_num_threads(1)

        def train():
            for _ in range(500):
                try:
                    with ampkit.autocast("cpu"):
                        loss = net(ampkit.ones(8, 64)).mean()
                    scaler.scale(loss).backward()
                    scaler.step(optimizer)
                    scaler.update()
                except RuntimeError:
                    pass
                optimizer.zero_grad()

        threads = [threading.Thread(target=train) for _ in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    """)


def test_kernels_release_the_gil():
    printed = run_python("""
        import ampkit, sys, threading
        sys.setswitchinterval(1000)  # so a thread runs only when another lets go
        x = ampkit.ones(500, 500, dtype=ampkit.float64)
        gate, ran = threading.Lock(), []
        gate.acquire()
        threading.Thread(target=lambda: (gate.acquire(), ran.append(True))).start()
        gate.release()
        for _ in range(200):
            ran or ampkit._core.lib.amp_matmul(x._handle, x._handle)
        print(ran)
    """)
    assert printed.strip() == "[True]"


def test_ten_thousand_steps_leave_memory_flat():
    printed = run_python("""
        import ampkit, pathlib, resource
        from ampkit import nn
        net = nn.Sequential(nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 4))
        optimizer, scaler = ampkit.optim.AdamW(net.parameters()), ampkit.GradScaler("cpu")
        for step in range(11001):
            x = ampkit.from_numpy(ampkit.randn(8, 16).numpy())
            with ampkit.autocast("cpu", ampkit.float16):
                loss = ampkit.nn.functional.cross_entropy(net(x), ampkit.randint(4, (8,)))
            scaler.scale(loss).backward()
            scaler.unscale_(optimizer)
            ampkit.nn.utils.clip_grad_norm_(net.parameters(), 1)
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
            try:
                x @ x
            except RuntimeError:
                pass
            if step in (1000, 11000):
                pages = int(pathlib.Path("/proc/self/statm").read_text().split()[1])
                print(ampkit.cpu.memory_allocated(), pages * resource.getpagesize())
    """)
    tensors_before, resident_before, tensors_after, resident_after = map(int, printed.split())
    assert tensors_after == tensors_before
    assert resident_after - resident_before < 256 * 1024  # one lost allocation a step is more


def test_the_package_does_without_pytorch():
    assert run_python("import ampkit, sys; print('torch' in sys.modules)").strip() == "False"
