"""The commands of the manual and the README, run as they are written."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(?:as `(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def follow(page, run):
    """Save the files that a page says to save, and run its commands. Gives what they print."""
    printed = {}
    for name, language, text in BLOCK.findall((ROOT / page).read_text("utf-8")):
        if name:
            Path(name).write_text(text, "utf-8")
        for line in text.splitlines() if language == "sh" else ():
            if line.startswith("mass "):
                command, _, output = line.partition(" > ")
                words = shlex.split(command, comments=True)[1:]
                result = run(*words)
                assert result.exit_code == 0, (line, result.stderr)
                if output:
                    Path(output).write_text(result.stdout, "utf-8")
                printed.setdefault(words[0], result.stdout)
    return printed


def test_the_tutorial(run):
    printed = follow("docs/tutorial.md", run)
    assert "type III" in printed["analyze"]
    assert "my_agent:Learner" in printed["compare"]
    table = Path("table.tex").read_text("utf-8")
    assert all(word in table for word in ("Ours", "acs2", "mine", "3-hard-0002", r"\textbf"))
    figure = Path("curves.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 468 " in figure
    assert b"/Type3" not in figure


def test_the_page_on_results(run):
    printed = follow("docs/results.md", run)
    assert "q-learning{[}alpha=0.5{]}" in printed["tabulate"]
    assert all(Path(name).read_bytes().startswith(b"%PDF") for name in ("steps.pdf", "ranks.pdf"))


def test_the_page_on_failures(run):
    printed = follow("docs/failures.md", run)
    assert "acs2: the results worsen with" in printed["explain"]
    assert "acs2 fails on this maze of 6 empty cells" in printed["counterexample"]
    assert Path("scatter.png").exists()


def test_the_page_on_pomdps(run):
    printed = follow("docs/pomdps.md", run)
    assert "19.37" in printed["analyze"]
    assert "-606.667" in printed["evaluate"]  # At random, a step is worth (-1 - 45 - 45) / 3.


def test_the_output_in_the_readme_is_current(run):
    blocks = BLOCK.findall((ROOT / "README.md").read_text("utf-8"))
    [shown] = [text for _, language, text in blocks if language == "console"]
    command, _, output = shown.partition("\n")
    printed = run(*shlex.split(command.removeprefix("$ mass "))).stdout
    rest = " ".join(printed.split())  # Where lines break depends on the terminal's width.
    for part in output.split("…\n")[1:]:
        _, found, rest = rest.partition(" ".join(part.split()))
        assert found, f"The README has\n{part}\nbut the command prints\n{printed}"
    assert not rest


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!http)([^)\s]+)\)", page.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in anchors, link


def test_the_readme(run):
    shutil.copytree(ROOT / "mazes", "mazes")
    assert {"list", "analyze", "evaluate", "reproduce"} <= follow("README.md", run).keys()
    assert Path("papers/agentp-table-9.md").exists()


def test_the_page_on_the_leaderboard(run):
    assert "cartographer" in follow("docs/leaderboard.md", run)["leaderboard"]


def test_the_tutorial_on_models(run, capsys):
    page = "docs/tutorial-models.md"
    follow(page, run)
    blocks = BLOCK.findall((ROOT / page).read_text("utf-8"))
    *analysed, judged = (text for _, language, text in blocks if language == "console")
    for command, *parts in (each.split("…\n") for each in analysed):
        printed = " ".join(run(*command.split()[2:]).stdout.split())
        assert all(" ".join(part.split()) in printed for part in parts)
    runpy.run_path("judge.py")
    assert judged == f"$ python judge.py\n{capsys.readouterr().out}"


def test_the_page_on_models(run):
    assert "74.4%" in follow("docs/models.md", run)["analyze"]
