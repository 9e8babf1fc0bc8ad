"""The conditions of a problem: how the agent moves and sees, the noise, the starts and the end.

The command line reads these declarations as it starts, so heavy imports wait in the parsers.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Final

from mass.errors import MazeError, brief
from mass.utils.options import Option, Options, one_of, real, switch, whole
from mass.utils.settings import value_like, value_text

if TYPE_CHECKING:
    from mass.maze.noise import Noise

WORLD: Final = "How the agent moves and sees"
NOISE: Final = "Noise"
MODEL: Final = "POMDP files"
MOST_CAP: Final = 1_000_000
STARTS_LISTED: Final = 4

# The conditions that a maze holds for itself, and that its file can give.
MAZE_RULES: Final = ("toroidal", "moves", "corners", "sensor", "starts")
NOISES: Final = ("effector_noise", "detector_noise", "slip")
# Those that change a POMDP model.
MODEL_RULES: Final = ("discount", "first_look", "absorbing_ends")
# A result always records these, and any other condition if it was chosen.
_ALWAYS_RECORDED: Final = ("sensor", *NOISES, "starts", "corners", "cap")
_USUAL_IN_MAZES: Final = {"sensor": "8", "corners": "cut"}


def _sensor(name: str, given: Any) -> str | None:
    from mass.maze.sensors import sensor_named

    return sensor_named(given)


def _slip(name: str, given: Any) -> Any:
    if str(given).strip().rstrip("%").replace(".", "", 1).isdigit():
        raise MazeError(
            f"slip says where a move slips to, any or sideways, not {brief(given)}; the chance "
            "of a slip is --effector-noise"
        )
    return one_of("any", "sideways")(name, given)


def _starts(name: str, given: Any) -> tuple[tuple[int, int], ...] | str | None:
    from mass.maze.cells import as_cells

    if isinstance(given, str) and (word := given.strip().lower()) in ("marked", "all"):
        return word
    return tuple(as_cells(given, "a start")) or None


def _moves(name: str, given: Any) -> Any:
    if (moves := value_like(0, name, given)) not in (4, 8):
        raise MazeError(f"moves must be 4 or 8, not {brief(moves)}")
    return moves


@dataclass(frozen=True, kw_only=True)
class Conditions(Options):
    """What makes a problem of a world. None leaves the choice to the world."""

    sensor: Annotated[
        str | None,
        Option(
            _sensor,
            "What the agent sees: 8 or 4 neighbours, radius:2, walls (but no food), or a list of "
            "neighbours such as N,E,SW. By default, the neighbours that its moves reach.",
            "KIND",
            WORLD,
        ),
    ] = None
    effector_noise: Annotated[
        float,
        Option(
            real(0, 1), "The chance that a move slips: it is replaced by a random one.", "P", NOISE
        ),
    ] = 0.0
    detector_noise: Annotated[
        float, Option(real(0, 1), "The chance that each neighbour is misread.", "P", NOISE)
    ] = 0.0
    slip: Annotated[
        str,
        Option(
            _slip,
            "Whether a move that slips can become any move, or only one at right angles to it.",
            "any|sideways",
            NOISE,
            needs="effector_noise",
        ),
    ] = "any"
    starts: Annotated[
        tuple[tuple[int, int], ...] | str | None,
        Option(
            _starts,
            "The cells where trials begin, each as its row and column. 'marked' means the file's "
            "own start, and 'all' every empty cell.",
            "ROW,COL",
            WORLD,
            flag="--start",
            repeats=True,
        ),
    ] = None
    corners: Annotated[
        str | None,
        Option(
            one_of("cut", "blocked"),
            "If blocked, a diagonal move needs both cells beside it to be free.",
            "cut|blocked",
            WORLD,
        ),
    ] = None
    cap: Annotated[
        int | None,
        Option(
            whole(1, MOST_CAP),
            "The steps after which an episode ends. The optimum is then that of so many steps. "
            "The default is high enough to leave the optimum as it is: in most mazes, 50.",
            "N",
            alias="horizon",
        ),
    ] = None
    moves: Annotated[
        int | None, Option(_moves, "8 moves with the diagonals, or 4 without.", "4|8", WORLD)
    ] = None
    toroidal: Annotated[
        bool | None,
        Option(switch, "Whether the edges wrap round.", heading=WORLD, flag="--toroidal/--flat"),
    ] = None
    reachable_only: Annotated[
        bool,
        Option(
            switch,
            "Leave out any cells that cannot reach food, instead of refusing the maze.",
            heading=WORLD,
        ),
    ] = False
    discount: Annotated[
        float | None,
        Option(
            real(0, 1),
            "The discount by which values are counted, in place of the model's own. A learner "
            "keeps its own setting.",
            "G",
            MODEL,
        ),
    ] = None
    first_look: Annotated[
        bool,
        Option(switch, "The agent sees an observation before its first action.", heading=MODEL),
    ] = False
    absorbing_ends: Annotated[
        bool, Option(switch, "A state that leads only to itself ends the episode.", heading=MODEL)
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.effector_noise:  # Then it makes no difference where a move would slip to.
            object.__setattr__(self, "slip", "any")

    @property
    def noise(self) -> "Noise":
        from mass.maze.noise import Noise

        return Noise(self.effector_noise, self.detector_noise, self.slip)

    def maze_rules(self) -> dict[str, Any]:
        """Those of `MAZE_RULES` that were chosen."""
        return {name: value for name in MAZE_RULES if (value := getattr(self, name)) is not None}

    def model_rules(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in MODEL_RULES}

    def record(self) -> dict[str, Any]:
        """The field `conditions` of a result."""
        record = {name: getattr(self, name) for name in _ALWAYS_RECORDED} | self.changed()
        record.pop("reachable_only", None)  # It decides whether there is a result, and no more.
        return record | {"starts": self.starts and [list(cell) for cell in self.starts]}


CONDITIONS: Final = tuple(Conditions.declared())
_USUAL: Final = {name: each.default for name, each in Conditions.declared().items()}


def has_noise(record: Mapping[str, Any]) -> bool:
    return bool(record.get("effector_noise") or record.get("detector_noise"))


def unusual(record: Mapping[str, Any]) -> dict[str, Any]:
    """Those that differ from a plain maze's, leaving out the cap, which every task has."""
    usual = _USUAL | _USUAL_IN_MAZES
    return {k: v for k, v in record.items() if k != "cap" and v not in (None, usual.get(k))}


def in_words(record: Mapping[str, Any]) -> str:
    """As in a sentence.

    >>> in_words({"effector_noise": 0.25, "moves": 4, "toroidal": True, "starts": [[1, 2]]})
    'effector noise 0.25, 4 moves, edges that wrap, start (1, 2)'
    """
    return ", ".join(_in_words(name, value) for name, value in record.items())


def _in_words(name: str, value: Any) -> str:
    if name == "moves":
        return f"{value} moves"
    if name == "toroidal":
        return f"edges that {'wrap' if value else 'do not wrap'}"
    if name == "starts" and not isinstance(value, str):
        cells = " ".join(str(tuple(cell)) for cell in value)
        is_few = len(value) <= STARTS_LISTED
        return f"start{'s' * (len(value) > 1)} {cells}" if is_few else f"{len(value):,} starts"
    return name.replace("_", " ") + ("" if value is True else f" {value_text(value)}")
