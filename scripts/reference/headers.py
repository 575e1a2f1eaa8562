"""The C reference: each header's declarations, with the comments that describe them."""

import re
from pathlib import Path

from reference.entries import Section, escaped, fenced

CPLUSPLUS = re.compile(r"^#ifdef __cplusplus\n.*?^#(?:endif|else)\n", re.MULTILINE | re.DOTALL)
PLUMBING = re.compile(
    r"^#(?:if|else|endif|include|define (?:AMPKIT_\w+_H|AMP_API)\b).*\n", re.MULTILINE
)
COMMENT = r"/\*(?:(?!\*/).)*\*/"
# A comment; or a macro, a type or a function, with any comment that ends its last line.
ITEM = re.compile(
    rf"^(?P<comment>{COMMENT})\n|^(?P<code>#define(?:\\\n|[^\n])*"
    rf"|typedef [^;\n]*\{{.*?^\}}[^\n]*|(?:typedef|AMP_API)\s[^;]*;[^\n]*)\n",
    re.MULTILINE | re.DOTALL,
)
HEADING = re.compile(r"---- (?P<title>[^.]*?)(?:\.\s(?P<more>.*?))?\s----(?P<rest>.*)", re.DOTALL)
NAME = re.compile(r"#define (\w+)|^\} (\w+);|\(\*(\w+)\)\(|(\w+)[(;]", re.MULTILINE)


def prose(comment: str) -> str:
    return re.sub(r"^ \* ?", "", comment[2:-2], flags=re.MULTILINE).strip()


def name_of(declaration: str) -> str:
    match = NAME.search(declaration.splitlines()[-1] if "{" in declaration else declaration)
    assert match, declaration
    return next(filter(None, match.groups()))


def without_export_macro(declaration: str) -> str:
    """Keeps the later lines aligned with the parenthesis."""
    if not declaration.startswith("AMP_API "):
        return re.sub(r" /\* NOLINT.*", "", declaration)
    return declaration.removeprefix("AMP_API ").replace("\n" + " " * len("AMP_API "), "\n")


def add_group(section: Section, declarations: list[str], description: str, shared: str) -> None:
    """A name is described by a comment before its group, inside it, or on its part's heading."""
    section.blocks.append(fenced("c", "\n".join(map(without_export_macro, declarations))))
    if description:
        section.blocks.append(escaped(description))
    elif not shared:
        section.undescribed += [name_of(code) for code in declarations if "/*" not in code]


def groups(text: str) -> list[tuple[str, list[str]]]:
    """Each comment, or "", with the declarations that follow it with no blank line between."""
    found: list[tuple[str, list[str]]] = []
    end = -1
    for item in ITEM.finditer(text):
        if item["comment"] or item.start() != end:
            found.append((prose(item["comment"]) if item["comment"] else "", []))
        if item["code"]:
            found[-1][1].append(item["code"])
        end = item.end()
    return found


def read_header(path: Path) -> Section:
    section = Section(path.name)
    shared = ""
    for comment, declarations in groups(PLUMBING.sub("", CPLUSPLUS.sub("", path.read_text()))):
        if heading := HEADING.match(comment):
            shared = f"{heading['more'] or ''}{heading['rest']}".strip("\n")
            section.blocks += filter(None, [f"### {heading['title']}", escaped(shared)])
            comment = ""
        if declarations:
            add_group(section, declarations, comment, shared)
        elif comment:
            section.blocks.append(escaped(comment))
    return section
