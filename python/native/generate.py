"""Writes the C source of `ampkit._native`: cffi's binding of the public headers."""

import re
import sys
from pathlib import Path

import cffi

CALLBACKS = """
extern "Python" void on_warning(amp_warning, const char *, void *);
extern "Python" amp_status on_forward(amp_context *, amp_tensor *const *, int32_t, void *);
extern "Python" amp_status on_backward(amp_context *, amp_tensor *const *, int32_t, void *);
extern "Python" bool on_trainer_event(const amp_event *, void *);
extern "Python" void on_destroy(void *);
extern "Python" bool on_text(const char *, int64_t, void *);
extern "Python" amp_status on_graph_call(amp_context *, amp_tensor *const *, int32_t, void *);
extern "Python" const char *on_graph_guard(int32_t, void *);

"""


def declarations(include: Path, header: str, seen: set[str]) -> str:
    """A header as cffi can parse it, after those that it includes."""
    if header in seen:
        return ""
    seen.add(header)
    text = (include / header).read_text()
    before = [declarations(include, name, seen) for name in re.findall(r"<(ampkit/\S+)>", text)]
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S).replace("\\\n", "")
    text = re.sub(r"#ifdef __cplusplus.*?#e(ndif|lse)", "", text, flags=re.S)
    text = re.sub(r"^#(?!define AMP_\w+ \d+\s*$).*$", "", text, flags=re.M)
    return "".join(before) + re.sub(r"\bAMP_API\b", "", text)


def main(include: Path, output: str) -> None:
    headers = ["ampkit/train.h", "ampkit/backend.h", "ampkit/library.h"]
    seen: set[str] = set()
    ffi = cffi.FFI()
    ffi.cdef("".join(declarations(include, header, seen) for header in headers) + CALLBACKS)
    ffi.set_source("ampkit._native", "".join(f"#include <{header}>\n" for header in headers))
    ffi.emit_c_code(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
