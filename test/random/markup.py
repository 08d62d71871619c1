"""Source text whose parts are marked, so that a failing program can be cut down.

A marked statement may be deleted. A marked expression may be replaced by a number, or by an
expression within it. Neither may make the program's behaviour undefined.
"""

from collections.abc import Callable, Iterator

OPENERS, CLOSERS = "\x01\x03", "\x02\x04"


def optional(text: str) -> str:
    return f"\x01{text}\n\x02"


def replaceable(text: str) -> str:
    return f"\x03{text}\x04"


def plain(text: str, suffix: object) -> str:
    """The C source. Names at file scope end in `@`, so that many programs fit in one file."""
    return text.translate(dict.fromkeys(map(ord, OPENERS + CLOSERS))).replace("@", str(suffix))


def spans(text: str) -> list[tuple[int, int]]:
    found, open_at = [], []
    for position, character in enumerate(text):
        if character in OPENERS:
            open_at.append(position)
        elif character in CLOSERS:
            found.append((open_at.pop(), position + 1))
    return sorted(found)


def replacements(part: str) -> Iterator[str]:
    if part[0] == OPENERS[0]:
        yield ""
        return
    yield "0.5"
    inner, done = part[1:-1], 0
    for start, end in spans(inner):
        if start >= done:
            yield inner[start:end]
            done = end


def shrink(text: str, still_fails: Callable[[str], bool]) -> str:
    """Statements go first and twice, since each that goes may free another."""
    for opener in OPENERS[0] * 2 + OPENERS[1] + OPENERS[0]:
        position = 0
        while part := next(
            (s for s in spans(text) if s[0] >= position and text[s[0]] == opener), 0
        ):
            start, end = part
            candidates = (text[:start] + new + text[end:] for new in replacements(text[start:end]))
            if smaller := next(filter(still_fails, candidates), None):
                text, position = smaller, start
            else:
                position = start + 1
    return text
