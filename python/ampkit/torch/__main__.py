"""`python -m ampkit.torch script.py [args]`: runs a script as Python would, with the plug-in on."""

import argparse
import atexit
import builtins
import functools
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

import ampkit.torch

USAGE_ERROR = 2


def _hide_launcher_from_traceback(error: BaseException) -> None:
    """The interpreter still reports the error, so the exit status is its own, after Ctrl-C too."""
    hook = sys.excepthook
    frames = error.__traceback__ and error.__traceback__.tb_next
    sys.excepthook = lambda kind, value, _: hook(kind, value.with_traceback(frames), frames)


def _run_as_main(path: Path, source: bytes) -> None:
    # runpy would take `__main__` back before the script's threads and exit handlers are done.
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(
        __file__=str(path),
        __cached__=None,
        __loader__=SourceFileLoader("__main__", str(path)),
        __builtins__=builtins,
    )
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except BaseException as error:
        _hide_launcher_from_traceback(error)
        raise


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m ampkit.torch", description="Runs a script with ampkit's plug-in on."
    )
    parser.add_argument(
        "--autocast", action="store_true", help="run the whole script under bfloat16 autocast"
    )
    parser.add_argument(
        "--force", action="store_true", help="take over even where PyTorch has native kernels"
    )
    parser.add_argument(
        "--report", action="store_true", help="at the end, print what ran where to stderr"
    )
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the script's own")
    # Only ours are parsed, since argparse would drop a `--` of the script's.
    count = next(
        (i for i, word in enumerate(arguments) if not word.startswith("-")), len(arguments)
    )
    options = parser.parse_args(arguments[: count + 1])
    options.arguments = arguments[count + 1 :]
    return options


def _outside_autocast(function: Callable[..., object]) -> Callable[..., object]:
    import torch

    @functools.wraps(function)
    def call(*arguments: object, **keywords: object) -> object:
        with torch.autocast("cpu", enabled=False):
            return function(*arguments, **keywords)

    return call


def _start_autocast() -> None:
    """It lasts for the main thread's life, so no weight's copy may be cached."""
    import torch

    torch.autocast("cpu", torch.bfloat16, cache_enabled=False).__enter__()
    # Autocast would lower the derivatives of what it keeps in float32, such as a linear solver.
    for name in "backward", "grad":
        setattr(torch.autograd, name, _outside_autocast(getattr(torch.autograd, name)))
    numpy = torch.Tensor.numpy

    # NumPy has no bfloat16, and the script expects the float32 that it got without autocast.
    @functools.wraps(numpy)
    def widening_numpy(self: torch.Tensor, *, force: bool = False) -> object:
        return numpy(self.float() if self.dtype is torch.bfloat16 else self, force=force)

    torch.Tensor.numpy = widening_numpy  # type: ignore[method-assign, assignment]


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    path = Path(options.script).absolute()
    try:
        source = path.read_bytes()
    except OSError as error:
        print(f"ampkit.torch: can't open file '{path}': {error.strerror}", file=sys.stderr)
        return USAGE_ERROR

    sys.argv[:] = options.script, *options.arguments
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = str(path.resolve().parent)
    ampkit.torch.enable(force=options.force)
    if options.autocast:
        _start_autocast()
    if options.report:
        atexit.register(lambda: print(ampkit.torch.report(), file=sys.stderr))
    _run_as_main(path, source)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
