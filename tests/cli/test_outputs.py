"""The commands that write files."""

from pathlib import Path

import pytest

import mass

COMMANDS = {"render": "out.png", "report": "out.html", "export": "out.csv"}


def test_render_prints_text_when_piped(run):
    result = run("render", "woods100", "--map", "steps")
    assert result.stdout.splitlines()[1] == "# 3 2 1 F 1 2 3 #"
    assert "woods100: read as MASS's own format, flat (no wrapping), 8 moves" in result.stderr


def test_a_sheet_leaves_out_a_bad_maze_and_says_so(run):
    result = run("render", "maze4", "nowhere.txt", "maze5", "-o", "sheet.PNG")
    assert result.exit_code == 1
    assert "nowhere.txt: no such file" in result.stderr
    assert Path("sheet.PNG").read_bytes() == mass.render(["maze4", "maze5"]).png()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_bad_output_path_is_named_before_the_maze_is_read(run, command):
    Path("folder").mkdir()
    for path, cause in [
        ("out.pdf", "unknown extension .pdf"),
        (f"missing/{COMMANDS[command]}", "there is no folder"),
        ("folder", "is a folder"),
    ]:
        result = run(command, "nowhere.txt", "-o", path)
        assert result.exit_code == 1
        assert str(result.exception).startswith(f"{Path(path)}: {cause}")


@pytest.mark.parametrize(("command", "name"), COMMANDS.items())
def test_other_results_are_kept_unless_forced(run, command, name):
    Path(name).write_text("mine")
    assert "--force" in str(run(command, "maze7", "-o", name).exception)
    assert Path(name).read_text() == "mine"
    assert run(command, "maze7", "-o", name, "--force").exit_code == 0
    assert Path(name).stat().st_size > 500
    assert [path.name for path in Path().iterdir()] == [name]


def test_the_same_result_may_be_written_again(run):
    assert [run("export", "maze7", "-o", "t.npz").exit_code for _ in range(2)] == [0, 0]
