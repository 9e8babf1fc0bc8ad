"""Reading values off the results page's charts, in headless Chromium."""

import pytest

import mass
from mass.experiments.store import labelled_results
from mass.show.charts.plot import Drawn, draw
from tests.samples import HOSTILE
from tests.show.invented_curves import learner, swept
from tests.show.screens import SCREENS, saved

NAME = f'=</script>,"{HOSTILE}'
RESULTS = [
    each
    for task, kind in (("m", "I"), ("n", "II"))
    for each in (
        *swept(2, task, aliasing_type=kind),
        learner(NAME, (30, 12, 11, 10), task, aliasing_type=kind),
    )
]


@pytest.fixture(scope="module")
def opened(browser, tmp_path_factory):
    """One page, with a chart of each shape. The latent section holds a heat map of curves."""

    def some_charts(results):
        many = labelled_results(swept(17))
        yield from (Drawn(k, k, draw(k, results, results)) for k in ("curves", "types", "sweep"))
        yield Drawn("latent", "rows", draw("curves", many, many))

    path = tmp_path_factory.mktemp("charts") / "page.html"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mass.show.pages.result_charts.every_chart", some_charts)
        mass.report(RESULTS, path)
    page, trouble = browser.new_page(offline=True, has_touch=True), []
    page.on("pageerror", trouble.append)
    page.on("console", trouble.append)
    page.goto(path.as_uri())
    yield page
    page.close()
    assert trouble == []


@pytest.fixture
def page(opened):
    opened.set_viewport_size({"width": 1280, "height": 720})
    opened.mouse.move(0, 0)
    opened.keyboard.press("Escape")
    return opened


def readout(page):
    return page.locator("#readout div").all_text_contents()


def end_of_line(page, agent):
    """Where the agent's curve ends in the last panel, by the picture and not by the page's data."""
    line = page.locator(f"#curves [data-agent='{agent}'] > path[style*='fill: none']").last
    return line.evaluate(
        """path => {
          path.scrollIntoView({block: "center", inline: "center"});
          const end = path.getPointAtLength(path.getTotalLength());
          const {x, y} = end.matrixTransform(path.getScreenCTM());
          return [x, y];
        }"""
    )


@pytest.mark.parametrize(("width", "height"), [tuple(each.values()) for each in SCREENS])
def test_pointing_at_a_curve_gives_its_agent_trial_and_value(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    x, y = end_of_line(page, 2)
    is_phone = min(width, height) < 400
    (page.touchscreen.tap if is_phone else page.mouse.move)(x - 4, y + 2)
    assert readout(page)[:4] == [NAME, "n (φ* 2.00)", "trial: 100", "steps to food: 10"]
    spot, box = (page.locator(each).bounding_box() for each in (".spot", "#readout"))
    assert (spot["x"] + spot["width"] / 2, spot["y"] + spot["height"] / 2) == pytest.approx(
        (x, y), abs=1
    )
    assert 0 <= box["x"] <= width - box["width"]
    assert 0 <= box["y"] <= height - box["height"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_chart_can_be_read_and_saved_by_keyboard_alone(page):
    def after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return readout(page)

    page.locator("#curves .agents button").last.focus()
    first = after("Tab", "ArrowRight")
    assert first[:4] == ["q[alpha=0.01]", "m (φ* 2.00)", "trial: 10", "steps to food: 40"]
    assert first[-2:] == ["capped", "Also here: q[alpha=0.02]"]
    assert after("ArrowRight", "ArrowUp")[:3] == [NAME, "n (φ* 2.00)", "trial: 20"]
    assert "capped" not in readout(page)
    assert after("End", "ArrowLeft")[2:4] == ["trial: 50", "steps to food: 11"]
    assert after("Tab") == []
    with page.expect_download() as download:
        after("Tab", "Tab", "Tab", "Tab", "Enter")
    assert download.value.suggested_filename.endswith("-curves.csv")


@pytest.mark.parametrize("kind", ["curves", "types", "sweep"])
def test_the_page_saves_the_same_data_as_the_command(page, kind):
    text = saved(page, f"#{kind}", "CSV")[1].decode("utf-8-sig")
    assert text == mass.plot(RESULTS, kind).csv()
    assert '"\'=</script>,""' in text


@pytest.mark.parametrize("section", ["types", "sweep", "aggregate"])
def test_picking_out_an_agent_dims_all_of_the_others_and_has_its_colour(page, section):
    chip = page.locator(f"#{section} .agents").get_by_role("button", name=NAME)
    chip.click()
    undimmed = page.locator(f"#{section} svg :is(path, use):not(defs *)").evaluate_all(
        """found => found
          .filter(each => !each.closest(".dimmed, [id^=legend]"))
          .flatMap(each => [getComputedStyle(each).stroke, getComputedStyle(each).fill])
          .filter(colour => new Set(colour.match(/\\d+/g)).size > 1)"""  # not a grey
    )
    assert set(undimmed) == {chip.evaluate("each => getComputedStyle(each).borderLeftColor")}


def test_a_row_of_a_heat_map_can_be_picked_out_and_read(page):
    page.locator("#latent select").select_option("q[alpha=0.17]")
    assert page.locator("#latent .shade.dimmed").count() == 16
    page.locator("#latent .viewport").press("End")
    assert readout(page)[:4] == [
        "q[alpha=0.17]",
        "maze (φ* 2.00)",
        "trial: 100",
        "steps to food: 4.6",
    ]
