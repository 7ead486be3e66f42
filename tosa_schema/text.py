"""Text from a file, made safe to show."""


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on or hide."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(name: str | None) -> str:
    """A name from a file, as messages show it."""
    return f"'{printable(name or '')}'"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
