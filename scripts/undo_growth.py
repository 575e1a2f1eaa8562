"""undo_growth.py BASELINE NOW: cuts each struct in NOW that may grow back to its size in BASELINE.

Both are abidw's files. abidiff's own rule for members added at the end would also excuse any other
change to those structs.
"""

import sys
from xml.etree import ElementTree


def growing_structs(root: ElementTree.Element) -> dict[str, ElementTree.Element]:
    return {
        struct.attrib["name"]: struct
        for struct in root.iter("class-decl")
        if struct.find("data-member[1]/var-decl[@name='size']") is not None
    }


def main() -> None:
    baseline, now = (ElementTree.parse(path) for path in sys.argv[1:])
    before = growing_structs(baseline.getroot())
    for name, struct in growing_structs(now.getroot()).items():
        bits = int(before.get(name, struct).attrib["size-in-bits"])
        for member in struct.findall("data-member"):
            if int(member.attrib["layout-offset-in-bits"]) >= bits:
                struct.remove(member)
                struct.set("size-in-bits", str(bits))
    now.write(sys.argv[2])


if __name__ == "__main__":
    main()
