"""add_licences.py WHEEL: adds the licences of the libraries in it, from their Debian packages."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from auditwheel.wheeltools import InWheel

SHARED_TEXT = re.compile(r"/usr/share/common-licenses/[\w.-]*\w")


def notice_of(library: str) -> Path | None:
    """The copyright file of the Debian package that has a library of this name."""
    if not shutil.which("dpkg"):
        return None
    found = subprocess.run(["dpkg", "--search", f"*/{library}"], capture_output=True, text=True)
    notice = Path("/usr/share/doc", found.stdout.partition(":")[0], "copyright")
    return notice if notice.is_file() else None


def add_licence(library: Path, folder: Path) -> None:
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)  # without auditwheel's hash
    notice = notice_of(name)
    if not notice:
        print(f"wheel: add the licence of {name} before you hand it on", file=sys.stderr)
        return
    shutil.copyfile(notice, folder / f"{name.partition('.')[0]}.txt")
    for text in map(Path, SHARED_TEXT.findall(notice.read_text())):
        shutil.copyfile(text, folder / text.name)


def main(wheel: Path) -> None:
    with InWheel(wheel, wheel) as unpacked:
        root = Path(unpacked)
        (information,) = root.glob("*.dist-info")
        folder = information / "licenses/bundled"
        folder.mkdir()
        for library in (*root.glob("ampkit.libs/*"), *root.glob("ampkit/lib/libgomp*")):
            add_licence(library, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
