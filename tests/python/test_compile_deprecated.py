"""The old per-device names trace as their replacements do."""

import ampkit
import pytest
from ampkit.nn import functional as F
from test_compile import data, mlp, replays


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "ask", [lambda: ampkit.get_autocast_dtype("cuda"), ampkit.get_autocast_gpu_dtype]
)
def test_a_disabled_devices_dtype_makes_a_trace_only_if_it_is_used(ask):
    x = data()
    asks, ignores = ampkit.compile(lambda x: x.to(ask()), fullgraph=True), ampkit.compile(F.relu)
    for dtype in (ampkit.float16, ampkit.bfloat16, ampkit.float16):
        with ampkit.autocast("cuda", dtype, enabled=False):
            assert asks(x).dtype is dtype
            ignores(x)
    assert (replays(asks), replays(ignores)) == ([1, 0], [2])


def test_the_default_dtype_and_the_deprecated_region_trace_alike():
    model, x = mlp(), data()
    with pytest.warns(FutureWarning):
        regions = [ampkit.autocast("cpu"), ampkit.cpu.amp.autocast()]
    graphs = []
    for region in regions:
        compiled = ampkit.compile(region(model.forward), fullgraph=True)
        compiled(x)
        graphs.append(str(compiled.traces[0]))
    assert graphs[0] == graphs[1]
    assert "bfloat16[16, 8] = cast(" in graphs[0]
