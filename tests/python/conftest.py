import ampkit
import pytest
from hypothesis import settings
from support import attach_host_memory

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# So that what these device types do is really run, with no GPU.
attach_host_memory("cuda")
attach_host_memory("xpu")


@pytest.fixture(autouse=True)
def seeded_and_clean():
    ampkit.manual_seed(0)
    yield
    assert ampkit.is_grad_enabled()
    assert not any(ampkit.is_autocast_enabled(each) for each in ("cpu", "cuda", "xpu"))
