"""This draws states as bars and moments as marks, in SVG whose widths are percentages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from html import escape

from collectors.findings.models import ChangeTone

# A bar is at least this wide, so that it can be seen and pointed at.
_THINNEST = 0.3
# A bar has room for about this many characters in each percent of the axis.
_CHARACTERS_PER_PERCENT = 1.2
_LONGEST_TITLE = 120


@dataclass(slots=True)
class Shape:
    """`end` is None for a mark. `count` is the number of changes or states that it stands for."""

    start: float
    end: float | None
    tone: int
    time: datetime
    text: str
    label: str = ""
    count: int = 1


def joined(shapes: Iterable[Shape], grain: float) -> list[Shape]:
    """Join the marks, and the bars of one tone, that are less than `grain` percent apart."""
    runs: defaultdict[int | None, list[Shape]] = defaultdict(list)
    for it in sorted(shapes, key=lambda shape: shape.start):
        run = runs[None if it.end is None else it.tone]
        last = run[-1] if run else None
        if last is None or it.start - (last.end or last.start) >= grain:
            run.append(Shape(it.start, it.end, it.tone, it.time, it.text, it.label))
            continue
        last.count += 1
        if it.end is not None and last.end is not None:
            last.end, last.label = max(last.end, it.end), last.label * (last.label == it.label)
        elif it.tone > last.tone:
            last.tone, last.time, last.text = it.tone, it.time, it.text
    return sorted((shape for run in runs.values() for shape in run), key=_layer)


def _layer(shape: Shape) -> float:
    """Worse bars are drawn later, and so on top. Marks follow, but good news hides no failure."""
    if shape.end is not None:
        return shape.tone
    return ChangeTone.BAD + (-0.5 if shape.tone == ChangeTone.OK else 0.5)


def as_svg(shapes: Sequence[Shape]) -> str:
    bars = [shape for shape in shapes if shape.end is not None and shape.tone > ChangeTone.OK]
    labels = (_label(bar, bars[index + 1 :]) for index, bar in enumerate(bars))
    return "".join([*(part for shape in shapes for part in _svg(shape)), *labels])


def _label(bar: Shape, above: Sequence[Shape]) -> str:
    """A bar is labelled if there is room before it ends, or before another covers it."""
    covers = (it.start for it in above if (it.end or 0) > bar.start)
    room = (min([bar.end or 0, *covers]) - bar.start) * _CHARACTERS_PER_PERCENT - 2
    if not 0 < len(bar.label) <= room:
        return ""
    return f'<text x="{bar.start:.1f}%" dx="7" y="14">{escape(bar.label)}</text>'


def _svg(shape: Shape) -> Iterator[str]:
    more = f" (and {shape.count - 1:,} more)" if shape.count > 1 else ""
    text = f"{shape.time:%Y-%m-%d %H:%M:%S} UTC {shape.text[:_LONGEST_TITLE]}{more}"
    title, tone = f"<title>{escape(text, quote=False)}</title>", ChangeTone(shape.tone)
    if shape.end is None:
        yield f'<circle class="{tone}" cx="{shape.start:.1f}%" cy="50%" r="4">{title}</circle>'
        return
    width = max(shape.end - shape.start, _THINNEST)
    start, (y, height) = min(shape.start, 100 - width), (9, 2) if tone == ChangeTone.OK else (3, 14)
    yield f'<rect class="{tone}" x="{start:.1f}%" width="{width:.1f}%" y="{y}" height="{height}">'
    yield f"{title}</rect>"
