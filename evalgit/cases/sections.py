"""The sections and labelled items of a Markdown file."""

import re
from collections.abc import Iterator

from msgspec import Struct

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)\s*$")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+")


class Section(Struct, frozen=True):
    title: str
    text: str
    line: int  # The first line, counted from 1.
    end: int  # The last line.
    level: int = 0

    @property
    def slug(self) -> str:
        return slug(self.title)


def slug(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.casefold()))


def markdown(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def sections(text: str) -> list[Section]:
    """Each heading with its text up to the next heading. Text above the first has no title."""
    lines = text.split("\n")
    starts = list(_headings(lines))
    if not starts or starts[0][0] > 0:
        starts.insert(0, (0, 0, ""))
    ends = [start for start, _, _ in starts[1:]] + [len(lines)]
    found = [
        Section(title, "\n".join(lines[start:end]).rstrip(), start + 1, end, level)
        for (start, level, title), end in zip(starts, ends, strict=True)
    ]
    return [section for section in found if section.text]


def labelled(text: str, label: str) -> list[Section]:
    """The headings (with their subsections), or else the items, that carry a label."""
    lines = text.split("\n")
    # `R1` is not the start of `R10` or `R1.2`.
    starts_with_label = re.compile(rf"(?i)[^\w#]*{re.escape(label)}(?![^\W_]|[.-]\d)").match
    headings = sections(text)
    titled = [section for section in headings if section.title and section.slug == slug(label)]
    titled = titled or [section for section in headings if starts_with_label(section.title)]
    spans = [(section.line - 1, _end_of_heading(section, headings)) for section in titled]
    if not spans:
        for number, line in _prose(lines):
            bullet = _BULLET.match(line)
            rest = line[bullet.end() :] if bullet else line
            match = starts_with_label(rest)
            # Outside a list, a label stands apart from a sentence that starts with that word.
            if match and (bullet or re.match(r"[*_\])]| ?[:.|—–-]", rest[match.end() :])):
                spans.append((number, _end_of_item(lines, number)))
    return [
        Section(label, "\n".join(lines[start:end]).rstrip(), start + 1, end) for start, end in spans
    ]


def _prose(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The lines outside front matter and code fences."""
    fence = ""
    front_matter = lines[0].rstrip() == "---" and "---" in lines[1:]
    first = lines.index("---", 1) + 1 if front_matter else 0
    for number in range(first, len(lines)):
        marks = _FENCE.match(lines[number])
        if fence:
            fence = "" if marks and marks[1].startswith(fence) else fence
        elif marks:
            fence = marks[1]
        else:
            yield number, lines[number]


def _headings(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    paragraph = ""
    for number, line in _prose(lines):
        heading, underline = _HEADING.match(line), _UNDERLINE.match(line)
        if heading:
            yield number, len(heading[1]), heading[2].rstrip("# \t\r") or heading[2]
        elif underline and paragraph and paragraph == lines[number - 1]:
            yield number - 1, 1 if "=" in line else 2, paragraph.strip()
        is_text = line.strip() and not (heading or underline or _BULLET.match(line))
        paragraph = line if is_text else ""


def _end_of_heading(section: Section, headings: list[Section]) -> int:
    later = (other for other in headings if other.line > section.line)
    return next(
        (other.line - 1 for other in later if other.level <= section.level), headings[-1].end
    )


def _end_of_item(lines: list[str], start: int) -> int:
    indent = len(lines[start]) - len(lines[start].lstrip())
    end = start + 1
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if not line.strip():
            continue
        deeper = len(line) - len(line.lstrip()) > indent
        opens_another = _BULLET.match(line) or re.match(r"\s*(?:[#|]|\W*[A-Z]+-?\d+\b)", line)
        if not deeper and (number > end or opens_another):
            break
        end = number + 1
    return end
