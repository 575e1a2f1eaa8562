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


# For the plug-in's tests. They import PyTorch on use, since other tests run without it.


@pytest.fixture
def torch_seeded():
    import torch

    torch.manual_seed(0)


@pytest.fixture(params=["bfloat16", "float16"])
def dtype(request):
    """Each of PyTorch's 16-bit dtypes."""
    import torch

    return getattr(torch, request.param)


@pytest.fixture
def plugin():
    import ampkit.torch

    with ampkit.torch.enable(force=True):
        yield
