"""A controller as a state diagram.

Each internal state is a card, with a row of rules for each state that can follow it. An arrow
leaves that row, and joins the others to the same state in a lane of its own on the right.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from textwrap import fill
from typing import Final

from mass.controller.controller import ANY
from mass.maze.cells import EMPTY, FOOD, KIND_NAMES, SYMBOLS, move_names
from mass.maze.maze import Maze
from mass.maze.sensors import sight_of
from mass.maze.views import percept_texts
from mass.maze.world import solvable_world
from mass.measures.profile import ControllerRule
from mass.show.maps import glyphs
from mass.show.maps.layout import caption, legend, stacked
from mass.show.maps.picture import FAINT, INK, PALETTE, PAPER, RULE
from mass.show.maps.scene import Disc, Label, Line, Scene, Shape, box, shortened, text_width
from mass.show.wording.phrases import counted, listed
from mass.utils.escaping import printable
from mass.utils.iterables import grouped

MOST_STATES: Final = 24  # that are drawn
_MOST_RULES: Final = 48  # in one row
_COLOURS: Final = ("#0b5cad", "#c2510a", "#1b7a43", "#8a3ffc", "#b0234f", "#6b6400", "#00727d")
_CARD: Final = "#f3f3f3"
_ROOM: Final = 560  # the most width of a card's rules
_BADGE: Final = 16  # the radius of a state's number
_LEFT: Final = 62  # for the arrow that marks the start
_PAD: Final = 8
_LANE: Final = 16
_HEAD: Final = 9
_CELL: Final = 17  # of a percept with one ring of cells
_SIZE: Final = 12

Rules = Sequence[ControllerRule]


@dataclass(frozen=True)
class Diagram:
    name: str
    rules: Rules
    standing: str  # what is known of the controller
    maze: Maze | None  # if its percepts can be drawn
    is_estimated: bool = False
    conditions: str = ""  # those that are not as usual, in words

    @cached_property
    def shown(self) -> Rules:
        """Without those for misread percepts, which may be thousands."""
        if not self.maze:
            return self.rules
        true = set(percept_texts(self.maze, solvable_world(self.maze, reachable_only=True)))
        return [rule for rule in self.rules if rule.percept in true] or self.rules

    @property
    def states(self) -> dict[int, dict[int, list[ControllerRule]]]:
        """The rules, by their states and then by the next, with those that stay first."""
        by_state = grouped(self.shown, lambda rule: rule.state)
        return {
            state: grouped(sorted(own, key=_staying_first), lambda rule: rule.next_state)
            for state, own in by_state.items()
        }

    @property
    def title(self) -> str:
        estimated = ", in an estimated model" * self.is_estimated
        return f"a controller with {counted(len(self.states), 'internal state')}{estimated}"

    def text(self) -> str:
        """Its rules as lines of plain text."""
        lines = [f"{printable(self.name)}: {self.title}", *self._remarks()]
        for state, rows in self.states.items():
            lines += ["", f"state {state}" + (", where each trial begins" if state == 0 else "")]
            for following, rules in rows.items():
                then = "stay" if following == state else f"go to state {following}"
                for move, alike in grouped(rules, lambda rule: rule.move).items():
                    seen = listed(map(_percept_name, alike), _MOST_RULES)
                    lines.append(f"  {printable(move)} and {then}, on {seen}")
        wrapped = (
            fill(each, 100, subsequent_indent="    ", break_long_words=False) for each in lines
        )
        return "\n".join(wrapped) + "\n"

    def scene(self) -> Scene:
        machine = _Machine(self).scene()
        width = max(machine.width, 440)
        heading = [(printable(self.name), 15, True), (self.title, 13, False)]
        labels = [
            Label((0, 7 + 19 * row), shortened(text, size, width, bold), size, INK, "start", bold)
            for row, (text, size, bold) in enumerate(heading)
        ]
        below = [caption([*self._sentences()], width)]
        if self.maze:
            seen = {SYMBOLS.index(each) for rule in self.shown for each in rule.percept.strip(ANY)}
            keys = [(kind, KIND_NAMES[kind]) for kind in sorted(seen - {EMPTY})]
            below = [legend(keys, width), *below] if keys else below
        return stacked([Scene(width, 19 * len(labels) - 4, labels), machine, *below], 12, 14)

    def _remarks(self) -> Iterator[str]:
        if self.conditions:
            yield f"With {self.conditions}."
        yield f"It is {self.standing}."
        if len(self.shown) < len(self.rules):
            yield "Its rules for percepts that only a misreading gives are left out."

    def _sentences(self) -> Iterator[str]:
        yield from self._remarks()
        if self.maze:
            yield "Each small picture is a percept, with the move that is made on it."
        else:
            yield "Each label is an observation, and the action that is taken on it."
        if len(self.states) > 1:
            yield "The arrow from its row leads to the next state; without one, the state stays."
        if len(self.states) > MOST_STATES:
            yield f"Only the first {MOST_STATES} states are drawn."


def _staying_first(rule: ControllerRule) -> tuple[bool, int]:
    return rule.next_state != rule.state, rule.next_state


def _percept_name(rule: ControllerRule) -> str:
    return "anything else" if rule.percept == ANY else printable(rule.percept) or "nothing"


def _colour(state: int) -> str:
    return _COLOURS[state % len(_COLOURS)]


class _Machine:
    """The cards, one below another, and the arrows between them."""

    def __init__(self, diagram: Diagram) -> None:
        self._maze = diagram.maze
        drawn = list(diagram.states.items())[:MOST_STATES]
        self._rows = {
            state: {following: self._row(rules) for following, rules in rows.items()}
            for state, rows in drawn
        }
        widest = max(row.width for rows in self._rows.values() for row in rows.values())
        self._inside = _LEFT + 2 * (_BADGE + _PAD)  # where the rules begin
        self._right = self._inside + widest + _PAD + 44

    def scene(self) -> Scene:
        shapes: list[Shape] = []
        parts = []
        entries = {}  # by state, the height at which its arrows come in
        exits = dict[int, list[float]]()  # by the state that they lead to
        y = 0
        for state, rows in self._rows.items():
            top = y
            entries[state] = top + _PAD + _BADGE / 2
            y += _PAD if state in rows else 2 * _PAD + _BADGE
            marks = list[Shape]()
            for following, row in rows.items():
                parts.append(((self._inside, y), row))
                marks += self._row_marks(state, following, y, row.height)
                if following != state and following in self._rows:
                    exits.setdefault(following, []).append(y + row.height / 2)
                y += row.height + _PAD
            y = max(y, top + 2 * (_BADGE + _PAD))
            shapes += [*self._card(state, top, y), *marks]
            y += 2 * _PAD
        for lane, (state, heights) in enumerate(sorted(exits.items()), 2):
            shapes += self._arrows(state, self._right + lane * _LANE, heights, entries[state])
        return Scene(self._right + (len(exits) + 2) * _LANE, y - 2 * _PAD, shapes, parts)

    def _card(self, state: int, top: float, bottom: float) -> Iterator[Shape]:
        width = self._right - _LEFT
        yield box(_LEFT - 1.5, top - 1.5, width + 3, bottom - top + 3, _colour(state))
        yield box(_LEFT, top, width, bottom - top, _CARD)
        centre = _LEFT + _PAD + _BADGE, top + _PAD + _BADGE
        yield Disc(centre, _BADGE, _colour(state))
        yield Label(centre, str(state), 15, PAPER, bold=True)
        if state == 0:
            yield from glyphs.arrow((0, centre[1]), (_LEFT - 2, centre[1]), _HEAD, INK)
            yield Label((22, centre[1] - 11), "start", _SIZE)

    def _row_marks(self, state: int, following: int, y: float, height: float) -> Iterator[Shape]:
        if following != state:
            yield Line((self._inside, y - _PAD / 2), (self._right, y - _PAD / 2), RULE, 0.7)
        text = "stay" if following == state else f"to {following}"
        at = self._right - 6, y + height / 2 + (_PAD if following == state else 0)
        yield Label(at, text, _SIZE, _colour(following), "end", following != state)

    def _arrows(self, state: int, x: float, heights: list[float], entry: float) -> Iterator[Shape]:
        colour = _colour(state)
        ends = min(*heights, entry), max(*heights, entry)
        yield Line((x, ends[0] - 1), (x, ends[1] + 1), colour, 2.2)
        for height in heights:
            yield Line((self._right, height), (x, height), colour, 2.2)
            if height not in ends:
                yield Disc((x, height), 3.5, colour)
        yield from glyphs.arrow((x, entry), (self._right + 2, entry), _HEAD, colour)

    def _row(self, rules: Rules) -> Scene:
        """The rules side by side, in as many lines as they need."""
        tiles = [self._tile(rule) for rule in rules[:_MOST_RULES]]
        if len(rules) > _MOST_RULES:
            tiles.append(_chip(f"and {len(rules) - _MOST_RULES:,} more"))
        height = max(tile.height for tile in tiles)
        parts = []
        x = y = width = 0
        for tile in tiles:
            if x and x + tile.width > _ROOM:
                x = 0
                y += height + _PAD
            parts.append(((x, y + (height - tile.height) // 2), tile))
            width = max(width, x + tile.width)
            x += tile.width + _PAD
        return Scene(width, y + height, [], parts)

    def _tile(self, rule: ControllerRule) -> Scene:
        if self._maze and rule.percept != ANY:
            return _percept_picture(self._maze, rule)
        seen = shortened(_percept_name(rule), _SIZE, 220)
        return _chip(f"{seen} → {shortened(printable(rule.move), _SIZE, 160)}")


def _chip(text: str) -> Scene:
    width = ceil(text_width(text, _SIZE)) + 12
    frame = box(0, 0, width, 24, RULE), box(1, 1, width - 2, 22, PAPER)
    return Scene(width, 24, [*frame, Label((width / 2, 12), text, _SIZE)])


def _percept_picture(maze: Maze, rule: ControllerRule) -> Scene:
    """The cells in sight around the agent's own, which shows its move."""
    places = sight_of(maze.sensor, maze.moves, maze.toroidal).places[:, :2]
    radius = int(abs(places).max(initial=1))
    side = _CELL if radius == 1 else 12
    shapes: list[Shape] = []
    for (row, column), symbol in zip(
        [*places.tolist(), (0, 0)], rule.percept + SYMBOLS[EMPTY], strict=True
    ):
        x, y = (column + radius) * side, (row + radius) * side
        kind = SYMBOLS.index(symbol)
        colour = PAPER if kind >= FOOD else PALETTE[kind]  # Those have a token instead.
        shapes += [
            box(x, y, side + 1, side + 1, FAINT),
            box(x + 0.6, y + 0.6, side - 0.2, side - 0.2, colour),
        ]
        shapes += glyphs.mark(kind, (x + (side + 1) / 2, y + (side + 1) / 2), side - 1)
    middle = (radius + 0.5) * side + 0.5
    move = move_names(maze.moves).index(rule.move)
    shapes += glyphs.arrows(1 << move, maze.moves, (middle, middle), 1.5 * side, INK)
    size = (2 * radius + 1) * side + 1
    return Scene(size, size, shapes)
