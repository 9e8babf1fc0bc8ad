"""Options, each declared once: as a field of a dataclass, with its default, parser and help.

A function's keywords, a command's flags and a sweep's keys all come from that declaration.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache, wraps
from typing import Annotated, Any, Final, NamedTuple, Self, TypeVar, cast

from mass.defaults import LEAST_EFFORT, MOST_EFFORT, MOST_JOBS
from mass.errors import KeywordError, MazeError, brief, check_count, check_range, hint
from mass.utils.settings import value_like

Keywords = Mapping[str, Any]
# From an option's name and what was given, as text or as a value, to its one spelling.
Parser = Callable[[str, Any], Any]
Function = TypeVar("Function", bound=Callable[..., Any])


class Option(NamedTuple):
    """What marks a field as an option: `name: Annotated[type, Option(…)] = default`."""

    parse: Parser
    help: str
    metavar: str = ""  # what stands for its value in --help; a switch has none
    heading: str = ""  # in --help
    flag: str = ""  # if it is not the field's name with dashes; "--a/--no-a" can also say no
    repeats: bool = False  # whether the flag may be given several times
    needs: str = ""  # another option, without which this one would do nothing
    alias: str = ""  # a second name, as a keyword and as a flag
    default: Any = None  # taken from the field

    @property
    def flags(self) -> str:
        """Its flag for a message, which cannot know which of two names was typed."""
        return f"{flag_of(self.alias)} or {self.flag}" if self.alias else self.flag


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options. Each value is parsed and checked as the group is made."""

    def __post_init__(self) -> None:
        for name, option in self.declared().items():
            given = getattr(self, name)
            if given is not option.default:
                value = option.default if given is None else option.parse(name, given)
                object.__setattr__(self, name, value)

    @classmethod
    @cache
    def declared(cls) -> dict[str, Option]:
        """Its options, by name."""
        options = {}
        for each in fields(cls):
            for option in getattr(each.type, "__metadata__", ()):
                flag = option.flag or flag_of(each.name)
                options[each.name] = option._replace(flag=flag, default=each.default)
        return options

    @classmethod
    def only(cls, *names: str) -> dict[str, Option]:
        return {name: cls.declared()[name] for name in names}

    @classmethod
    def without(cls, *names: str) -> dict[str, Option]:
        return {name: option for name, option in cls.declared().items() if name not in names}

    @classmethod
    def among(cls, keywords: Keywords) -> Self:
        """The group, from those of the keywords that are its own."""
        declared = cls.declared()
        given = {k: v for k, v in keywords.items() if k in declared and v is not None}
        group = cls(**given)
        for name in given:
            option = declared[name]
            is_alone = option.needs and option.needs not in given
            if is_alone and option.parse(name, given[name]) != option.default:
                raise MazeError(f"{option.flag} does nothing without {declared[option.needs].flag}")
        return group

    def changed(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = {name: getattr(self, name) for name in self.declared()}
        return {k: v for k, v in values.items() if v != self.declared()[k].default}

    def refuse(self, names: Collection[str], reason: str) -> None:
        """Refuse any of these options that was changed. The reason follows its flag."""
        for name in self.changed():
            if name in names:
                raise MazeError(f"{self.declared()[name].flags} {reason}")


Group = type[Options] | Mapping[str, Option]  # all of a class's options, or some of them


def options_in(groups: Iterable[Group]) -> dict[str, Option]:
    """By name, with an entry of its own for each alias."""
    options = {}
    for group in groups:
        for name, option in (group if isinstance(group, Mapping) else group.declared()).items():
            options[name] = option
            if alias := option.alias:
                help = f"Another name for {option.flag}."
                options[alias] = option._replace(flag=flag_of(alias), help=help, alias="")
    return options


def without_aliases(keywords: Keywords, options: Mapping[str, Option]) -> dict[str, Any]:
    """The keywords, with each that was given by its alias under its own name."""
    renamed = dict(keywords)
    for name, option in options.items():
        if option.alias and (given := renamed.pop(option.alias, None)) is not None:
            value = option.parse(option.alias, given)
            if renamed.get(name) is not None and option.parse(name, renamed[name]) != value:
                alias = options[option.alias].flag
                raise MazeError(f"{alias} is another name for {option.flag}, and they differ")
            renamed[name] = value
    return renamed


def check_keywords(keywords: Iterable[str], known: Collection[str]) -> None:
    for keyword in keywords:
        if keyword not in known:
            raise KeywordError(f"unknown keyword {keyword!r}{hint(keyword, known)}")


def takes(*groups: Group) -> Callable[[Function], Function]:
    """Let a function's `**options` be these and no others, and list them in its `help()`."""
    options = options_in(groups)

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default)
            for name, option in options.items()
        ]
        signature = signature.replace(parameters=[*own, *added])

        known = [name for name in signature.parameters if name != "self"]

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            check_keywords(keywords, known)
            for name in keywords.keys() & options.keys():
                if isinstance(keywords[name], Iterator):  # It may be read more than once.
                    keywords[name] = list(keywords[name])
            return function(*arguments, **without_aliases(keywords, options))

        checked.__signature__ = signature  # type: ignore[attr-defined]
        checked.__doc__ = function.__doc__ and _documented(function.__doc__, options)
        return cast(Function, checked)

    return decorate


def _documented(docstring: str, options: Mapping[str, Option]) -> str:
    """The docstring with an entry for each option, in place of its line about `**options`."""

    def entries(line: re.Match[str]) -> str:
        wrapper = textwrap.TextWrapper(96, line[1], subsequent_indent=line[1] + "    ")
        texts = (f"{name}: {option.help}" for name, option in options.items())
        return "\n".join(map(wrapper.fill, texts))

    return re.sub(r"^( *)\*\*options:.*$", entries, docstring, flags=re.MULTILINE)


def whole(least: int, most: int) -> Parser:
    def parse(name: str, given: Any) -> Any:
        check_count(name, value := value_like(0, name, given), least, most)
        return value

    return parse


def real(least: float, most: float) -> Parser:
    def parse(name: str, given: Any) -> Any:
        value = value_like(0.0, name, given)
        check_range(least, most, **{name: value})
        return value

    return parse


def above_0_up_to_1(name: str, given: Any) -> Any:
    if not 0 < (value := value_like(0.0, name, given)) <= 1:
        raise MazeError(f"{name} must be above 0 and at most 1, not {brief(value)}")
    return value


def one_of(*words: str) -> Parser:
    def parse(name: str, given: Any) -> str:
        if (word := str(given).strip().lower()) not in words:
            raise MazeError(f"{name} must be {' or '.join(words)}, not {brief(given)}")
        return word

    return parse


def switch(name: str, given: Any) -> Any:
    return value_like(False, name, given)


def text(name: str, given: Any) -> str:
    if not isinstance(given, str):
        raise MazeError(f"{name} must be text, not {brief(given)}")
    return given


@dataclass(frozen=True, kw_only=True)
class Seeded(Options):
    """The option of whatever draws random numbers."""

    seed: Annotated[int, Option(whole(0, 2**63), "The same seed gives the same results.", "N")] = 0


@dataclass(frozen=True, kw_only=True)
class Parallel(Options):
    """The option of whatever can use several cores."""

    jobs: Annotated[
        int,
        Option(whole(1, MOST_JOBS), "How many cores to use. The results do not depend on it.", "N"),
    ] = 1


@dataclass(frozen=True, kw_only=True)
class Effort(Options):
    """The option of whatever searches within a budget of work."""

    effort: Annotated[
        float,
        Option(
            real(LEAST_EFFORT, MOST_EFFORT),
            "How many times its usual work each search may do, up to 10.",
            "X",
        ),
    ] = 1.0


# The generator's budgets are smaller to begin with, so it allows more.
ORDER_EFFORT: Final = Option(
    real(0.01, 100),
    "How many times its usual work each search may do, up to 100.",
    "X",
    flag="--effort",
    default=1,
)
