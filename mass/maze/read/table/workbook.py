"""Excel workbooks, with walls typed as text or painted as filled cells."""

import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from itertools import chain, product
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.workbook import WorkbookParser
from openpyxl.styles.colors import COLOR_INDEX
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.writer.theme import theme_xml
from openpyxl.xml.constants import SHEET_MAIN_NS
from PIL import ImageColor

from mass.errors import MazeError, blaming
from mass.maze.cells import EMPTY, MAX_CELLS, TOO_MANY_CELLS, WALL, Cell, check_size
from mass.maze.read.draft import MAX_BYTES, TOO_MANY_BYTES, Draft, ReadOptions, named_kinds
from mass.maze.read.image.colours import shades
from mass.maze.read.text.document import read_text
from mass.maze.read.text.titles import has_words

_BOOK = "xl/workbook.xml"
# A theme's colours, in the order in which cells number them.
_THEME_COLOURS = (
    *("lt1", "dk1", "lt2", "dk2"),
    *(f"accent{number}" for number in range(1, 7)),
    *("hlink", "folHlink"),
)
_ROW, _COLUMN, _FORMULA, _VALUE, _MERGED = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "col", "f", "v", "mergeCell")
)
_WHITE = "#ffffff"
_LAST_COLUMN = 16_384


class _Layout(NamedTuple):
    """What openpyxl does not show of a streamed sheet: merged cells, and styles by number."""

    merged: list[CellRange]
    row_styles: dict[int, int]
    column_styles: dict[int, int]


@dataclass
class _Sheet:
    """What a sheet holds. A cell that is not in `texts` has the fill of its row, or its column."""

    texts: dict[Cell, str]  # "" for a cell that only has a format
    fills: dict[Cell, str]  # of the cells without text
    row_fills: dict[int, str]
    column_fills: dict[int, str]

    def beneath(self, place: Cell) -> str:
        return self.row_fills.get(place[0]) or self.column_fills.get(place[1], _WHITE)

    def symbol(self, place: Cell, by_colour: Mapping[str, str]) -> str:
        return self.texts.get(place) or by_colour[self.fills.get(place) or self.beneath(place)]


def read_workbook(data: bytes, options: ReadOptions) -> Draft:
    """The maze on the sheet that was open when the workbook was saved."""
    try:
        with warnings.catch_warnings(action="ignore"):
            _check_archive(archive := ZipFile(BytesIO(data)))
            book: Any = load_workbook(BytesIO(data), read_only=True, data_only=True)
            worksheet = _open_worksheet(book)
            layout = _read_layout(archive, worksheet.title)
            sheet = _read_sheet(worksheet, layout)
    except MazeError:
        raise
    except Exception as error:  # The zip and XML readers raise errors of many kinds.
        raise MazeError(f"a damaged workbook: {' '.join(str(error).split())[:80]}") from None
    if len(book.sheetnames) == 1:
        return _read_maze(sheet, layout.merged, options, [])
    note = f"read the sheet {worksheet.title!r}; for another, save the workbook with it open"
    with blaming(f"the sheet {worksheet.title!r}, of {len(book.sheetnames)}"):
        return _read_maze(sheet, layout.merged, options, [note])


def _read_maze(
    sheet: _Sheet, merged: list[CellRange], options: ReadOptions, notes: list[str]
) -> Draft:
    _drop_decoration(sheet)
    by_colour = _fill_symbols(sheet, options, notes)
    rows, columns = _area(sheet, by_colour)
    if has_blanks := " " in (options.get("empty") or ""):  # Formatted blanks may be meant as cells.
        rows = _widened(rows, {row for row, _ in sheet.texts})
        columns = _widened(columns, {column for _, column in sheet.texts})
    check_size(len(rows), len(columns))
    for area in merged:  # Only its first cell holds the symbol. A title may be merged.
        corner = area.min_row, area.min_col
        if len(sheet.texts.get(corner, "")) == 1 or sheet.fills.get(corner, _WHITE) != _WHITE:
            raise MazeError(f"the cells {area} are merged; unmerge them, and fill in each")
    lines = (
        "\t".join(sheet.symbol((row, column), by_colour) for column in columns) for row in rows
    )
    draft = read_text("\n" * (rows[0] - 1) + "\n".join(lines), options)
    if has_blanks:
        area = CellRange(None, columns[0], rows[0], columns[-1], rows[-1])
        notes.append(f"read the cells {area}; type a symbol in any blank ones beyond them")
    draft.notes[:0] = notes
    return draft


def _drop_decoration(sheet: _Sheet) -> None:
    """Where the cells make a closed outer wall, keep only the dark rows and columns inside it."""
    if not (sheet.row_fills or sheet.column_fills):
        return
    own = {place: text for place, text in sheet.texts.items() if text and not _is_title(text)}
    for place, colour in sheet.fills.items():
        if colour not in (_WHITE, sheet.beneath(place)):
            own[place] = colour
    if len(own) < 8:  # too few to go round a cell
        return
    rows, columns = (_span(axis) for axis in zip(*own, strict=True))
    edge = chain(product((rows[0], rows[-1]), columns), product(rows, (columns[0], columns[-1])))
    wall = own.get((rows[0], columns[0]))
    if wall and all(own.get(place) == wall for place in edge):
        for fills, span in ((sheet.row_fills, rows), (sheet.column_fills, columns)):
            for number, colour in list(fills.items()):
                if number not in span or _shade(colour) != WALL:
                    del fills[number]


def _area(sheet: _Sheet, by_colour: Mapping[str, str]) -> tuple[range, range]:
    """The rows and columns in which something shows. A cell with only a format may lie anywhere."""
    seen = [
        place
        for place, text in sheet.texts.items()
        if text or by_colour[sheet.fills[place]] != by_colour[sheet.beneath(place)]
    ]
    if not seen:
        raise MazeError("the sheet is empty")
    rows = {row for row, _ in seen}
    columns = {column for _, column in seen}
    filled_columns = {column for column, colour in sheet.column_fills.items() if by_colour[colour]}
    # A fill that runs on to the sheet's last column is a background, and one cell of it will do.
    background = _LAST_COLUMN + 1
    while background - 1 in filled_columns:
        background -= 1
    if background <= min(columns):  # The maze is cut out of it.
        rows |= {max(min(rows) - 1, 1), max(rows) + 1}
        columns |= {max(min(columns) - 1, 1), max(columns) + 1}
    else:
        columns |= {column for column in filled_columns if column <= background}
    rows |= {row for row, colour in sheet.row_fills.items() if by_colour[colour]}
    return _span(rows), _span(columns)


def _span(numbers: Collection[int]) -> range:
    return range(min(numbers), max(numbers) + 1)


def _widened(span: range, used: Set[int]) -> range:
    """The rows or columns, with the unbroken run of used ones on either side."""
    start, stop = span.start, span.stop
    while start - 1 in used:
        start -= 1
    while stop in used:
        stop += 1
    return range(start, stop)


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


def _open_worksheet(book: Any) -> Any:
    """The sheet that was open or, if that is a chart, the first visible sheet of cells."""
    if book.active in book.worksheets:
        return book.active
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            return sheet
    raise MazeError("has no visible sheet of cells")


def _read_layout(archive: ZipFile, title: str) -> _Layout:
    """Also refuses a sheet whose formulas would be read as blank.

    To show these things itself, openpyxl would load every sheet, however large.
    """
    parser = WorkbookParser(archive, _BOOK, keep_links=False)
    parser.parse()
    paths = {sheet.name: part.target for sheet, part in parser.find_sheets()}
    xml = archive.read(paths[title])
    layout = _Layout([], {}, {})
    if not any(sign in xml for sign in (b"</f>", b"mergeCell", b"customFormat", b" style=")):
        return layout  # Most sheets need not be parsed twice.
    row = 0
    for _, element in ElementTree.iterparse(BytesIO(xml)):
        if element.tag == _MERGED:
            layout.merged.append(CellRange(element.attrib["ref"]))
        elif element.tag == _COLUMN:
            last = min(int(element.attrib["max"]), _LAST_COLUMN)
            columns = range(int(element.attrib["min"]), last + 1)
            layout.column_styles.update(dict.fromkeys(columns, int(element.get("style", 0))))
        elif element.tag == _ROW:
            row = int(element.get("r", row + 1))
            if element.get("customFormat") in ("1", "true"):
                layout.row_styles[row] = int(element.get("s", 0))
            if any(map(_is_uncomputed, element)):
                raise MazeError("has formulas that were never computed; open it and save it again")
            element.clear()
    return layout


def _is_uncomputed(cell: ElementTree.Element) -> bool:
    return bool(cell.findtext(_FORMULA)) and not cell.findtext(_VALUE)


def _read_sheet(worksheet: Any, layout: _Layout) -> _Sheet:
    colours: dict[int, str] = {}  # by the number of the fill, since to hash a fill is slow

    def colour_of(cell: Any) -> str:
        if (fill := cell.style_array.fillId) not in colours:
            colours[fill] = _colour(cell.fill, worksheet.parent.loaded_theme or theme_xml)
        return colours[fill]

    def fills_of(styles: dict[int, int]) -> dict[int, str]:
        return {
            number: colour_of(ReadOnlyCell(worksheet, 1, 1, None, style_id=style))
            for number, style in styles.items()
        }

    sheet = _Sheet({}, {}, fills_of(layout.row_styles), fills_of(layout.column_styles))
    worksheet.reset_dimensions()  # Some programs state too small a size.
    count = 0
    for number, row in enumerate(worksheet.iter_rows(), 1):
        count += len(row) + 1
        if count > 2 * MAX_CELLS:
            raise MazeError(TOO_MANY_CELLS)
        cells = [cell for cell in row if isinstance(cell, ReadOnlyCell)]  # Others only pad the row.
        if len(cells) == _LAST_COLUMN:  # Some programs fill a whole row cell by cell.
            sheet.row_fills[number] = colour_of(cells[-1])
        for cell in cells:
            place = cell.row, cell.column
            text = sheet.texts[place] = (
                "" if cell.value is None else " ".join(str(cell.value).split())
            )
            if not text:
                sheet.fills[place] = colour_of(cell)
            elif _is_title(text):  # A band behind a title is no wall.
                sheet.row_fills.pop(number, None)
    return sheet


def _is_title(text: str) -> bool:
    return len(text) > 1 and has_words(text)


def _colour(fill: Any, theme: bytes | str) -> str:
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


def _theme_colour(theme: bytes | str, number: int) -> str:
    """Six hex digits. A system colour, such as the window's, is as it was when last saved."""
    path = f".//{{*}}clrScheme/{{*}}{_THEME_COLOURS[number]}/*"
    [colour] = ElementTree.fromstring(theme).findall(path)
    return colour.get("lastClr") or colour.attrib["val"]


def _shade(colour: str) -> int:
    """Wall for a dark fill, empty for a light one, and neither for a colour."""
    return int(shades(np.array([[ImageColor.getrgb(colour)]], np.uint8)).item())


def _fill_symbols(sheet: _Sheet, options: ReadOptions, notes: list[str]) -> dict[str, str]:
    """The symbol for each fill: the user's name for its colour, a wall, a blank or the colour."""
    counts = Counter(sheet.fills.values()) + Counter(sheet.row_fills.values())
    counts.update(set(sheet.column_fills.values()))  # A background would outnumber every cell.
    del counts[_WHITE]
    symbols = {}
    for name in named_kinds(options, lambda text: text.split(",")):
        with suppress(ValueError):
            symbols["#" + bytes(ImageColor.getrgb(name)[:3]).hex()] = name
    left = [colour for colour, _ in counts.most_common() if colour not in symbols]
    walls = [colour for colour in left if _shade(colour) == WALL]
    is_painted = counts.total() > sum(map(bool, sheet.texts.values()))
    if not walls and is_painted and not options.get("wall"):
        walls = [colour for colour in left if counts[colour] > 1][:1]
    for colour in walls:
        symbols[colour] = "#"
        notes.append(f"read the cells filled with {colour} as wall; --empty '{colour}' opens them")
    for colour in left:
        if _shade(colour) == EMPTY and colour not in walls:
            symbols[colour] = ""
            notes.append(f"read the cells filled with {colour} as blank; --wall '{colour}' if not")
    return {colour: symbols.get(colour, colour) for colour in counts} | {_WHITE: ""}
