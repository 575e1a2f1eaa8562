"""`python -m ampkit.torch script.py [args]`: runs a script as Python would, with the plug-in on."""

import builtins
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

import ampkit.torch

USAGE = "usage: python -m ampkit.torch script.py [args]"
WRONG_CALL = 2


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


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(USAGE)
        return 0
    if not arguments or arguments[0].startswith("-"):
        print(USAGE, file=sys.stderr)
        return WRONG_CALL
    path = Path(arguments[0]).absolute()
    try:
        source = path.read_bytes()
    except OSError as error:
        print(f"ampkit.torch: can't open file '{path}': {error.strerror}", file=sys.stderr)
        return WRONG_CALL

    sys.argv[:] = arguments
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = str(path.resolve().parent)
    ampkit.torch.enable()
    _run_as_main(path, source)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
