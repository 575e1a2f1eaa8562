"""What the reference shows of a name, in either language."""

import re
from dataclasses import dataclass, field


@dataclass
class Section:
    """One header's or one module's Markdown, and its public names that have no description."""

    title: str
    blocks: list[str] = field(default_factory=list)
    undescribed: list[str] = field(default_factory=list)


def fenced(language: str, code: str) -> str:
    return f"```{language}\n{code}\n```"


def escaped(prose: str) -> str:
    """Keeps Markdown from reading `a * b` as emphasis or `<name>` as a tag, outside of code."""

    def escape(match: re.Match[str]) -> str:
        return match[0] if len(match[0]) > 1 else f"\\{match[0]}"

    return re.sub(r"^    .*|`[^`]*`|[*<]", escape, prose, flags=re.MULTILINE)
