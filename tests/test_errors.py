from pathlib import Path

import pytest

import mass


@pytest.fixture(scope="module")
def results():
    return mass.evaluate("woods100", "random", runs=2, trials=10)


@pytest.mark.parametrize("given", [Path("x"), [Path("x")]], ids=["path", "list"])
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda maze, _, x: mass.export(maze, "a.csv", x), "no export .*; use transitions"),
        (lambda maze, _, x: mass.save(maze, "a.txt", x), "dialect must be text"),
        (lambda maze, _, x: mass.render(maze, x), "no map .*; use "),
        (lambda _, results, x: mass.plot(results, x), "no chart .*; use "),
        (lambda _, results, x: mass.tabulate(results, format=x), "no format .*; use "),
        (lambda _, results, x: mass.tabulate(results, metric=x), "no metric .*; use "),
        (lambda _, results, x: mass.compare(results, x), "no metric .*; use "),
    ],
)
def test_what_is_no_text_is_refused_in_the_place_of_a_word(
    call, message, given, results, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mass.MazeError, match=message):
        call(mass.load("woods100"), results, given)
