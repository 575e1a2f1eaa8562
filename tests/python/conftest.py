import ampkit
import pytest
from hypothesis import settings
from support import provide_device

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

provide_device("cuda")
provide_device("xpu")


@pytest.fixture(autouse=True)
def seeded_and_clean():
    ampkit.manual_seed(0)
    yield
    assert ampkit.is_grad_enabled()
    assert not any(ampkit.is_autocast_enabled(each) for each in ("cpu", "cuda", "xpu"))
