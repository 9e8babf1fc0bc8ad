"""Setting LaTeX on A4, as a user would: in the article class, with no package."""

import re
import shutil
import subprocess

import pytest

# Its log then lists each page's glyphs, so the printed text can be read without another program.
_SHOWING = r"\tracingoutput=1 \showboxbreadth=\maxdimen \showboxdepth=\maxdimen"
_GLYPH_OR_SPACE = re.compile(
    r"^\.+\\(?:[\w/]+/[\d.]+ (?:.+ \(ligature (\S+)\)|(.))|glue(?: [1-9]|\(.rightskip))",
    re.MULTILINE,
)


def log_of(sources, folder, size="10pt"):
    if not shutil.which("pdflatex"):
        pytest.skip("no pdflatex on PATH, so the LaTeX is not compiled")
    opening = rf"\documentclass[a4paper,{size}]{{article}}{_SHOWING}\begin{{document}}"
    (folder / "tables.tex").write_text("\n\n".join([opening, *sources, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "tables.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout[-2000:]
    return (folder / "tables.log").read_text("latin-1")


def printed_text(sources, folder, size="10pt"):
    """The test fails on an error, on an overfull box, and on a character that is lost."""
    log = log_of(sources, folder, size)
    assert re.findall(r"^(?:Overfull|Missing character).*", log, re.MULTILINE) == []
    glyphs = "".join(ligature or each or " " for ligature, each in _GLYPH_OR_SPACE.findall(log))
    return " ".join(glyphs.split())
