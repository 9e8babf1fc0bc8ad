"""Text as LaTeX that pdflatex sets without any package, and how wide it will be."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Final

from mass.utils.escaping import for_latex, printable

_BREAK: Final = r"\allowbreak{}"
_SYMBOLS: Final = {
    "χ²": r"$\chi^2$",
    "φ′": r"$\phi'$",
    r"φ\textasciicircum{}Q": r"$\phi^Q$",
    "φ{*}": r"$\phi^*$",
    "λ": r"$\lambda$",  # Unicode spells it otherwise.
    "′": "$'$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "−": "$-$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "≈": r"$\approx$",
    "·": r"$\cdot$",
    "→": r"$\to$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "§": r"\S{}",
    "¶": r"\P{}",
    "–": "--",
    "—": "---",
    "--": "-{}-",  # of a flag, which LaTeX would set as one dash
    "…": r"\dots{}",
} | {each: rf"$\{unicodedata.name(each).split()[-1].lower()}$" for each in "αβγδεζηθικμνξπρστυφχψω"}
_SYMBOL: Final = re.compile("|".join(map(re.escape, _SYMBOLS)))
_OGONEK: Final = "\u0328"  # the one Latin accent that the default fonts lack
_ACCENTED: Final = (
    each
    for each in map(chr, range(0xC0, 0x180))
    if (parts := unicodedata.normalize("NFD", each)) != each and _OGONEK not in parts
)
_KNOWN: Final = "".join([" -~ßøØæÆœŒłŁ‘’“”", *_ACCENTED, *(k for k in _SYMBOLS if len(k) == 1)])  # noqa: RUF001
_UNKNOWN: Final = re.compile(f"[^{_KNOWN}]")
# A long word may break after any of these pieces, which keep a number whole.
_PIECE: Final = re.compile(r"(?:[0-9][0-9.]{0,7}|[a-zA-Z]{1,5})[!-/:-@\[-`{-~]?|φ[*′]|χ²|.")

# In ems of Computer Modern, rounded up. Any other character is at most `_WIDEST`.
_WIDTHS: Final = {
    character: width
    for width, characters in {
        0.28: "il.,:;'![]′",
        0.34: " fjI-",
        0.40: "rst()_",
        0.50: "0123456789aceogz/*–†‡§",
        0.56: "bdhknpquvxyJS",
        0.66: "φψδναργχ",
        0.78: "wABCDEFGHKLNOPQRTUVXYZ±×≤≥≈=+<>",
        0.84: "m%",
    }.items()
    for character in characters
}
_WIDEST: Final = 1.05
_CODE_POINT: Final = 5.5
_BOLD: Final = 1.2


def typeset(text: str, room: float | None = None) -> str:
    r"""With `room`, in ems, a wider word gets places at which it can break.

    A character that pdflatex lacks is given by its code point there, and is itself in XeLaTeX
    and LuaLaTeX.

    >>> print(typeset("φ* é_1 迷"))
    $\phi^*$ é\_1 \ifdefined\Umathchar 迷\else{[U+8FF7]}\fi{}
    """
    text = unicodedata.normalize("NFC", printable(text))
    if room is None:
        marked = _SYMBOL.sub(lambda match: _SYMBOLS[match[0]], for_latex(text))
        return _UNKNOWN.sub(_by_engine, marked)
    return " ".join(_BREAK.join(map(typeset, _pieces(word, room))) for word in text.split(" "))


def _by_engine(match: re.Match[str]) -> str:
    return rf"\ifdefined\Umathchar {match[0]}\else{{[U+{ord(match[0]):04X}]}}\fi{{}}"


def _pieces(word: str, room: float) -> list[str]:
    return _PIECE.findall(word) if width(word, is_bold=True) > room else [word]


def width(text: str, is_bold: bool = False) -> float:
    """In ems, at most."""
    text = printable(text)
    ems = sum(_WIDTHS.get(each, _WIDEST) for each in text)
    return (ems + _CODE_POINT * len(_UNKNOWN.findall(text))) * (_BOLD if is_bold else 1)


def line_count(text: str, room: float, is_bold: bool = False) -> int:
    """The lines that it fills in a ragged paragraph so many ems wide."""
    lines = 1
    used = 0.0
    for word in printable(text).split(" "):
        for piece in _pieces(word, room):
            needed = width(piece, is_bold)
            if used and used + needed > room:
                lines += 1
                used = 0
            used += needed
        used += _WIDTHS[" "]
    return lines


def with_raw_latex(text: str, names: Iterable[str]) -> str:
    """A LaTeX table in which these names are as they were typed, not escaped."""
    typed = {typeset(name): printable(name) for name in sorted(names, key=len, reverse=True)}
    if not typed:
        return text
    maybe_broken = f"(?:{re.escape(_BREAK)})?"
    pattern = "|".join(maybe_broken.join(map(re.escape, name)) for name in typed)
    return re.sub(pattern, lambda match: typed[match[0].replace(_BREAK, "")], text)
