"""Excel workbooks, with walls typed as text or painted as filled cells."""

import warnings
from collections import Counter
from contextlib import suppress
from io import BytesIO
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.workbook import WorkbookParser
from openpyxl.styles.colors import COLOR_INDEX
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import SHEET_MAIN_NS
from PIL import ImageColor

from mass.errors import MazeError
from mass.maze.cells import EMPTY, MAX_CELLS, TOO_MANY_CELLS, WALL, Cell, check_size
from mass.maze.read.draft import MAX_BYTES, TOO_MANY_BYTES, Draft, ReadOptions, named_kinds
from mass.maze.read.image.colours import shades
from mass.maze.read.text.document import read_text

_BOOK = "xl/workbook.xml"
# A theme's colours, in the order in which cells number them.
_THEME_COLOURS = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)))
_ROW, _FORMULA, _VALUE, _MERGED = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "f", "v", "mergeCell")
)
_WHITE = "#ffffff"


def read_workbook(data: bytes, options: ReadOptions) -> Draft:
    """The maze on the sheet that was open when the workbook was saved."""
    notes: list[str] = []
    try:
        with warnings.catch_warnings(action="ignore"):
            _check_archive(archive := ZipFile(BytesIO(data)))
            book: Any = load_workbook(BytesIO(data), read_only=True, data_only=True)
            merged = _merged_cells(archive, book.active.title)
            texts, fills = _read_sheet(book, notes)
    except MazeError:
        raise
    except Exception as error:  # The zip and XML readers raise errors of many kinds.
        raise MazeError(f"a damaged workbook: {' '.join(str(error).split())[:80]}") from None
    if not texts:
        raise MazeError("the sheet is empty")
    texts |= _fill_symbols(fills, texts, options, notes)
    rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*texts, strict=True))
    check_size(len(rows), len(columns))
    for area in merged:  # Only its first cell holds the symbol. A title may be merged.
        corner = texts.get((area.min_row, area.min_col), "")
        if len(corner) == 1 or (area.min_row, area.min_col) in fills:
            raise MazeError(f"the cells {area} are merged; unmerge them, and fill in each")
    lines = ("\t".join(texts.get((row, column), "") for column in columns) for row in rows)
    draft = read_text("\n" * (rows[0] - 1) + "\n".join(lines), options)
    if " " in (options.get("empty") or ""):
        area = CellRange(None, columns[0], rows[0], columns[-1], rows[-1])
        notes.append(f"read the cells {area}; type a symbol in any blank ones beyond them")
    draft.notes[:0] = notes
    return draft


def _check_archive(archive: ZipFile) -> None:
    """Refuse what is too large or is no workbook."""
    names = archive.namelist()
    if _BOOK not in names:
        if "content.xml" in names:
            raise MazeError("is an OpenDocument file; save it as .xlsx or CSV")
        if all(name.endswith(".npy") for name in names):
            raise MazeError("is a numpy archive; save the one array with numpy.save")
        raise MazeError("is a zip archive or a document, not an .xlsx workbook")
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise MazeError(f"{TOO_MANY_BYTES} unpacked")


def _merged_cells(archive: ZipFile, title: str) -> list[CellRange]:
    """The merged ranges of a sheet. Refuses one whose formulas would be read as blank.

    openpyxl shows neither in a streamed sheet, and otherwise loads every sheet, however large.
    """
    parser = WorkbookParser(archive, _BOOK, keep_links=False)
    parser.parse()
    paths = {sheet.name: part.target for sheet, part in parser.find_sheets()}
    xml = archive.read(paths[title])
    has_formulas = b"</f>" in xml
    if not has_formulas and b"mergeCell" not in xml:  # Most sheets need not be parsed twice.
        return []
    merged = []
    for _, element in ElementTree.iterparse(BytesIO(xml)):
        if element.tag == _MERGED:
            merged.append(CellRange(element.attrib["ref"]))
        elif element.tag == _ROW:
            if has_formulas and any(map(_is_uncomputed, element)):
                raise MazeError("has formulas that were never computed; open it and save it again")
            element.clear()
    return merged


def _is_uncomputed(cell: ElementTree.Element) -> bool:
    return bool(cell.findtext(_FORMULA)) and not cell.findtext(_VALUE)


def _read_sheet(book: Any, notes: list[str]) -> tuple[dict[Cell, str], dict[Cell, str]]:
    """The text of each cell in use, and the colour of each that has a fill and no text."""
    sheet = book.active
    check_size(sheet.max_row or 0, sheet.max_column or 0)
    sheet.reset_dimensions()  # Some programs state too small a size.
    if len(book.sheetnames) > 1:
        notes.append(f"read the sheet {sheet.title!r}; for another, save the workbook with it open")
    texts = {}
    fills = {}
    count = 0
    colours: dict[int, str] = {}  # by the number of the fill, since to hash a fill is slow
    for row in sheet.iter_rows():
        count += len(row) + 1
        if count > 2 * MAX_CELLS:
            raise MazeError(TOO_MANY_CELLS)
        for cell in row:
            if not isinstance(cell, ReadOnlyCell):  # It only pads the row.
                continue
            place = cell.row, cell.column
            texts[place] = "" if cell.value is None else " ".join(str(cell.value).split())
            if not texts[place]:
                fill = cell.style_array.fillId
                if fill not in colours:
                    colours[fill] = _colour(cell.fill, book.loaded_theme)
                if colours[fill] != _WHITE:
                    fills[place] = colours[fill]
    return texts, fills


def _colour(fill: Any, theme: bytes) -> str:
    if fill.fill_type is None:
        return _WHITE
    colour = fill.stop[0].color if fill.fill_type in ("linear", "path") else fill.fgColor
    if colour.type == "theme":
        digits = _theme_colour(theme, colour.theme)
    elif colour.type == "indexed":
        digits = (*COLOR_INDEX[:64], "000000", "ffffff")[colour.indexed]
    else:
        digits = colour.rgb if colour.type == "rgb" else "000000"
    towards = 255 if colour.tint > 0 else 0
    share = abs(colour.tint)
    channels = bytes.fromhex(digits[-6:])
    return "#" + bytes(round(each + (towards - each) * share) for each in channels).hex()


def _theme_colour(theme: bytes, number: int) -> str:
    """Six hex digits. A system colour, such as the window's, is as it was when last saved."""
    path = f".//{{*}}clrScheme/{{*}}{_THEME_COLOURS[number]}/*"
    [colour] = ElementTree.fromstring(theme).findall(path)
    return colour.get("lastClr") or colour.attrib["val"]


def _fill_symbols(
    fills: dict[Cell, str], texts: dict[Cell, str], options: ReadOptions, notes: list[str]
) -> dict[Cell, str]:
    """A symbol for each filled cell: the user's name for its colour, a wall, or the colour."""
    counts = Counter(fills.values())
    symbols = {}
    for name in named_kinds(options, lambda text: text.split(",")):
        with suppress(ValueError):
            symbols["#" + bytes(ImageColor.getrgb(name)[:3]).hex()] = name
    left = [colour for colour, _ in counts.most_common() if colour not in symbols]
    kinds = {each: shades(np.array([[ImageColor.getrgb(each)]], np.uint8)).item() for each in left}
    walls = [colour for colour in left if kinds[colour] == WALL]
    is_painted = len(fills) > sum(map(bool, texts.values()))
    if not walls and is_painted and not options.get("wall"):
        walls = [colour for colour in left if counts[colour] > 1][:1]
    for colour in walls:
        symbols[colour] = "#"
        notes.append(f"read the cells filled with {colour} as wall; --empty '{colour}' opens them")
    for colour in left:
        if kinds[colour] == EMPTY and colour not in walls:
            symbols[colour] = ""
            notes.append(f"read the cells filled with {colour} as blank; --wall '{colour}' if not")
    return {place: symbols.get(colour, colour) for place, colour in fills.items()}
