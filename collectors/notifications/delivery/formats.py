"""This fits a message's plain text to what a service shows, and to how much it takes."""

import re

# Chat programs read these characters as markup, and no one way to escape them works in all. So
# each is swapped for one that looks like it.
_LOOK_ALIKES = str.maketrans({"*": "\u2217", "`": "'", "~": "\u223c", "\\": "\u29f5"})
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_LINK = re.compile(r"(https?:/)?/\S*")


def without_markup(text: str) -> str:
    def literal(line: str) -> str:
        return _EMPHASIS.sub("\uff3f", line.translate(_LOOK_ALIKES)).replace("||", "| |")

    return "\n".join(line if _LINK.fullmatch(line) else literal(line) for line in text.split("\n"))


def as_markdown(body: str) -> str:
    """Markdown would join the lines of a paragraph, and not every service links a bare address."""
    lines = filter(None, body.split("\n"))
    return "\n\n".join(f"[Open in Watchkeeper]({it})" if _is_url(it) else it for it in lines)


def shortened(body: str, longest: int) -> str:
    """Cut a body that is too long, but keep the link at its end."""
    if len(body) <= longest:
        return body
    last = body.rpartition("\n")[2]
    ending = f"…\n{last}" if len(last) < longest // 2 else "…"
    return body[: max(0, longest - len(ending))] + ending


def _is_url(line: str) -> bool:
    return line.startswith("http") and bool(_LINK.fullmatch(line))
