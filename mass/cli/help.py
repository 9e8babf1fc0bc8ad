"""The layout of `--help`. It is plain text, since rich's would take twice as long to show."""

from collections import defaultdict
from typing import Any, Final

from typer.core import TyperCommand

from mass.measures.options import Q_LEARNING
from mass.problem.conditions import NOISE, WORLD
from mass.problem.reading import READING

_HEADINGS: Final = ("Arguments", "Options", Q_LEARNING, WORLD, NOISE, READING)


class Command(TyperCommand):
    """A command whose options are grouped under headings, and whose summary is never cut short."""

    def get_short_help_str(self, limit: int = 0) -> str:
        return " ".join((self.help or "").partition("\n\n")[0].split())

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (each for each in self.params if each.param_type_name == "argument")
        return ["[OPTIONS]", *(each.metavar or "" for each in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for each in self.get_params(ctx):
            if each.param_type_name == "argument":
                sections["Arguments"].append((each.metavar, getattr(each, "help", "")))
            elif record := each.get_help_record(ctx):
                sections[getattr(each, "rich_help_panel", None) or "Options"].append(record)
        for heading in sorted(sections, key=_HEADINGS.index):
            with formatter.section(heading):
                formatter.write_dl(sections[heading], col_max=22)
