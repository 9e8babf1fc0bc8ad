"""The HTML report, in headless Chromium."""

import csv
import re
from dataclasses import replace
from io import BytesIO
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

import mass
from benchmarks import layouts
from mass.experiments.results import Run, summarise
from mass.measures.options import Measuring
from mass.problem.sources import problem_of
from mass.show.pages.report import entry_of, write_report
from tests.experiments.statistics.invented import result
from tests.samples import EVERYTHING, HOSTILE
from tests.show.pdflatex import printed_text
from tests.show.screens import PHONE, SCREENS, is_uncovered, saved

A4 = {"width": 703, "height": 1016}  # within its margins
FOUR = ["maze10", "lab1", "maze7", "woods2"]


@pytest.fixture(scope="module")
def results():
    """Two of the agents are one and the same, so their curves coincide."""
    found = mass.evaluate("woods1", ["dyna-q", "random"], runs=3, trials=100)
    return [*found, replace(found[0], agent=HOSTILE)]


def column(within, heading):
    index = within.locator(".sortable th").all_text_contents().index(heading)
    return within.locator(f".sortable tr:not([hidden]) td:nth-child({index + 1})").all_inner_texts()


def saved_rows(page, within):
    return list(csv.DictReader(saved(page, within, "CSV")[1].decode("utf-8-sig").splitlines()))


def svg_words(content):
    return [each.text for each in ElementTree.fromstring(content).findall(".//{*}text")]


def printed(page):
    """Lay the page out for printing. Nothing may then be cut, or be taller than a sheet."""
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size(A4)
    boxes = page.locator("th, svg, p, dd").evaluate_all(
        "found => found.map(each => each.getBoundingClientRect().toJSON())"
    )
    assert max(box["right"] for box in boxes) <= A4["width"] + 1
    assert max(box["height"] for box in boxes) < A4["height"]
    assert page.locator(".viewport").evaluate_all(
        "found => found.every(each => getComputedStyle(each).overflow === 'visible')"
    )


def test_pointing_at_a_cell_lights_up_its_look_alikes(open_report):
    page = open_report("woods101", q_runs=1)
    assert page.locator(".map").count() == 7
    assert "4 of the 10 empty cells look just like" in page.inner_text("body")
    page.locator("#map-aliasing").scroll_into_view_if_needed()
    # The first "1" drawn large in the aliasing map is the label of cell (1, 2).
    label = page.locator('#map-aliasing text[font-size="18"]', has_text="1").first.bounding_box()
    page.mouse.move(label["x"] + label["width"] / 2, label["y"] + label["height"] / 2)
    shown = [
        page.inner_text(f"#{key}")
        for key in ("cell", "percept", "distance", "best", "type", "alike")
    ]
    kind = "type III: a look-alike needs another move, at the same distance"
    assert shown == ["Cell (1, 2)", "##..#..#", "2", "SE", kind, "(1,\xa04)"]
    assert page.get_attribute("#map-steps .look-alikes", "d") == "M2 1h1v1h-1zM4 1h1v1h-1z"
    page.mouse.move(0, 0)
    assert page.is_visible("#hint")
    assert page.get_attribute("#map-steps .look-alikes", "d") == ""


def test_the_keyboard_points_too(open_report):
    page = open_report("gerard-sigaud", quick=True)
    page.focus("#map-steps")
    for key in ("ArrowUp", "ArrowUp", "ArrowDown"):
        page.keyboard.press(key)
    shown = [page.inner_text(f"#{key}") for key in ("cell", "distance", "best", "alike")]
    assert shown == ["Cell (1, 0)", "7", "N", "none"]


def test_pointing_works_where_the_map_is_scaled_down(open_report):
    page = open_report(layouts.room(300), quick=True)
    page.locator("#map-aliasing").evaluate("map => map.scrollIntoView()")
    box = page.locator("#map-aliasing image").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 60.5 / 300, box["y"] + box["height"] * 20.5 / 300)
    assert page.inner_text("#cell") == "Cell (20, 60)"


def test_a_set_has_a_chart_and_a_table_that_sorts(open_report):
    page = open_report(FOUR, q_runs=1)
    assert {"type II", "type III", "pseudo", "lab1"} <= set(
        page.locator("#chart text").all_text_contents()
    )
    page.get_by_role("button", name="φ", exact=True).click()
    assert column(page, "φ") == ["1.69", "4.11", "4.56", "11.18"]
    page.locator("th[aria-sort]").click()
    assert column(page, "maze") == ["lab1", "maze10", "maze7", "woods2"]
    page.get_by_role("button", name="maze", exact=True).click()
    assert column(page, "maze") == ["lab1", "maze7", "maze10", "woods2"]


@pytest.mark.parametrize("others", [[], ["maze4"]])
def test_a_name_stays_text(open_report, others):
    page = open_report([EVERYTHING, *others], q_runs=1)
    assert HOSTILE in page.inner_text("body")
    assert set(page.locator("b", has_text="=1+1").all_text_contents()) <= {HOSTILE}
    assert page.locator("script").count() == (1 if others else 2)
    table, picture = ("#mazes", "#pictures") if others else ("#published", "#beside")
    page.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    name, content = saved(page, picture, "SVG")
    assert re.fullmatch(r"\w[\w-]+\.svg", name)
    assert HOSTILE in svg_words(content)
    assert HOSTILE in [row["maze"] for row in saved_rows(page, table)]
    assert rb"\textgreater{}=1+1\_\{" in saved(page, table, "LaTeX")[1]


def test_the_keyboard_crosses_a_torus_keeps_its_cell_in_view_and_lets_go(open_report):
    page = open_report("woods7", quick=True)
    page.set_viewport_size(PHONE)
    page.focus("#map-steps")
    for key in ("ArrowLeft", "ArrowLeft", "ArrowUp"):
        page.keyboard.press(key)
    assert page.inner_text("#cell") == "Cell (17, 57)"
    expect(page.locator("#map-steps .chosen")).to_be_in_viewport(ratio=0.9)
    cell, inspector = (page.locator(s).bounding_box() for s in ("#map-steps .chosen", "#inspector"))
    assert cell["y"] + cell["height"] <= inspector["y"]
    page.keyboard.press("Escape")
    assert page.get_attribute("#map-steps .chosen", "d") == ""
    assert page.is_visible("#hint")


def test_a_wide_maze_can_be_read_on_a_phone(open_report):
    page = open_report("woods7", quick=True)
    page.set_viewport_size(PHONE)
    steps = page.locator("#map-steps")

    def cell_side():
        return steps.locator(".chosen").evaluate("layer => layer.getScreenCTM().a")

    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert (before := cell_side()) >= 15
    expect(steps.get_by_text("Scroll sideways")).to_be_visible()
    steps.get_by_title("Enlarge").click()
    assert cell_side() == pytest.approx(1.5 * before, rel=0.01)
    for _ in range(4):
        steps.get_by_title("Reduce").click()
    expect(steps.get_by_text("Scroll sideways")).to_be_hidden()


def test_a_wide_sensor_is_drawn_whole_and_stays_in_its_box(open_report):
    page = open_report(mass.load("maze10", sensor="radius:2"), quick=True)
    page.focus("#map-steps")
    page.keyboard.press("ArrowDown")
    seen = page.locator("#view span").evaluate_all("all => all.map(s => s.dataset.kind ?? '@')")
    assert "".join(seen) == "#####" + "#####" + "##@.." + "##.#." + "##.#."
    assert page.locator("#inspector").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_map_is_saved_as_it_was_before_it_was_pointed_at(open_report):
    page = open_report("woods101", quick=True)
    page.focus("#map-steps")
    page.keyboard.press("ArrowDown")
    name, svg = saved(page, "#map-steps", "SVG")
    assert name == "woods101-steps.svg"
    assert "steps to food, mean 2.70" in svg_words(svg)
    assert b"veil" not in svg
    with Image.open(BytesIO(saved(page, "#map-steps", "PNG")[1])) as image:
        assert image.width == 3 * int(ElementTree.fromstring(svg).get("width"))
        assert (0, 0x87, 0x5F) in {rgb for _, rgb in image.convert("RGB").getcolors(10**6)}  # food


@pytest.mark.parametrize("subject", ["maze", "set", "results"])
def test_everything_can_be_saved_and_fits_a_phone_and_a4(open_report, results, subject):
    if subject == "results":
        page = open_report(results)
    else:
        page = open_report({"maze": "woods102", "set": FOUR}[subject], q_runs=3, memory=True)
    for holder, kinds in {"figure": ("SVG", "PNG"), ".table": ("CSV", "LaTeX")}.items():
        for kind in kinds:
            buttons = page.locator(f"{holder} button:text-is('{kind}')")
            assert buttons.count() == page.locator(holder).count() > 0
    assert page.locator("table").count() == page.locator(".table").count()
    sheets = len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))
    assert sheets <= 5 + page.locator("#controller").count()
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    headings, pictures = (
        set(page.locator("th").all_text_contents()),
        page.locator("figure svg, #pictures svg").count(),
    )
    printed(page)
    assert set(page.locator("th:visible").all_text_contents()) == headings
    assert page.locator("svg:visible").count() == pictures


def test_a_table_is_saved_as_it_is_sorted_and_filtered(open_report):
    page = open_report([*FOUR, mass.parse("; name: =maze()\n; geometry: flat\n..F")], quick=True)
    page.get_by_role("button", name="φ", exact=True).click()
    page.fill("#find", "maze")
    rows = [(row["maze"], float(row["φ"])) for row in saved_rows(page, "#mazes")]
    assert rows == [("'=maze()", 3 / 2), ("maze7", 37 / 9), ("maze10", 82 / 18)]
    name, latex = saved(page, "#mazes", "LaTeX")
    lines = latex.decode("ascii").splitlines()
    first = lines.index(r"\hline") + 3
    assert name == "5-mazes-mazes.tex"
    assert [line.split()[0] for line in lines[first : first + 5]] == [
        *("=maze()", "maze7", "maze10", r"\hline", r"\end{tabular}")
    ]


def test_results_are_saved_in_a_form_that_a_spreadsheet_keeps(open_report, results):
    page = open_report(results)
    best, worst, twin = saved_rows(page, "#results")
    assert (best["c≤φ′"], worst["c≤φ′"], worst["c≤φ′ out of"]) == ("3", "0", "3")
    assert twin["agent"] == HOSTILE
    assert float(best["c"]) == pytest.approx(27 / 16, abs=0.005)
    assert not re.search(r"\d/\d", page.inner_text("#results table"))  # Nor if it is pasted.
    assert "woods1 (φ* 1.69)" in svg_words(saved(page, "#curves", "SVG")[1])
    with Image.open(BytesIO(saved(page, "#curves", "PNG")[1])) as image:
        assert len(image.getcolors(10**6)) > 20


def test_curves_that_coincide_can_be_told_apart(open_report, results):
    page = open_report(results)
    curves = page.locator("#curves")
    assert f"dyna-q and {HOSTILE} on woods1" in curves.inner_text()
    first, twin = (
        set(
            curves.locator(f"[data-agent='{n}'] use[x]").evaluate_all(
                "u => u.map(e => e.x.baseVal.value)"
            )
        )
        - {0}
        for n in (0, 2)
    )
    assert first != twin
    curves.get_by_role("button", name=HOSTILE).click()
    page.mouse.move(0, 0)
    dimmed = curves.locator(".dimmed").evaluate_all("all => all.map(each => each.dataset.agent)")
    assert set(dimmed) == {"0", "1"}
    page.keyboard.press("Escape")
    assert page.locator(".dimmed").count() == 0


def test_ranks_and_aggregates_fit_a_phone_and_a4(open_report, monkeypatch):
    monkeypatch.setattr("mass.show.pages.result_charts.chart_sections", lambda results: ())
    page = open_report(
        result(agent, [steps, steps + 1], task, under={"effector_noise": noise})
        for task in "mn"
        for noise in (0.0, 0.25)
        for agent, steps in {"a": 3, HOSTILE: 7}.items()
    )
    assert page.locator("#ranks table").count() == 2
    rows = saved_rows(page, "#aggregate")
    assert [row["IQM of c/φ*"] for row in rows] == ["1.75", "3.75"] * 2
    assert "With effector noise 0.25." in rows[-1]["conditions"]
    assert rows[-1]["task_names"] == "m; n"
    assert HOSTILE in [each.strip() for each in svg_words(saved(page, "#aggregate", "SVG")[1])]
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    printed(page)


def test_shares_sort_as_numbers(open_report, results, monkeypatch):
    monkeypatch.setattr("mass.show.pages.result_charts.chart_sections", lambda results: ())
    solved = {"none": 10, "I": 9, "II": 4, "III": 8}
    page = open_report(
        summarise(
            replace(results[0], task=f"{kind}{n}", aliasing_type=kind),
            [Run(run=0, correctness=2, optimal=n < count)],
        )
        for kind, count in solved.items()
        for n in range(10)
    )
    table = page.locator("[data-name=results-2]")
    table.get_by_role("button", name="dyna-q").click()
    shares = [re.search(r"\((\d+)%\)", cell)[1] for cell in column(table, "dyna-q")]
    assert shares == ["40", "78", "80", "90", "100"]


def test_a_large_sets_chart_table_and_pictures_lead_to_one_another(open_report, tmp_path):
    small, hard = (
        entry_of(problem_of(name, {}), Measuring(q_runs=1)) for name in ("mazef1", "woods101")
    )
    long_name = "a-name-of-more-than-twenty-four-letters-0001"
    entries = [small._replace(path=f"set{n}/mazef1.txt") for n in range(149)]
    entries.append(hard._replace(maze=replace(hard.maze, name=long_name)))
    write_report(entries, tmp_path / "page.html", False)
    page = open_report()
    assert page.locator(".tiles svg").count() == 150
    assert any(text.endswith("-0001") for text in page.locator("#chart text").all_text_contents())

    dot = page.locator("#chart a[*|href='#maze=" + long_name + "']")
    dot.hover()
    assert page.inner_text("#tip") == long_name
    dot.click()
    assert page.inner_text("#card-verdict").startswith("Hard: ")
    page.get_by_title("Go to its row").click()
    expect(page.locator("tr.chosen-maze a")).to_have_text(long_name)
    for each in ("tr.chosen-maze", "#mazes thead"):
        expect(page.locator(each)).to_be_in_viewport()
    page.get_by_title("Go to its picture").click()
    expect(page.locator(".tiles .chosen-maze svg")).to_be_in_viewport()
    assert long_name in svg_words(saved(page, "#card", "SVG")[1])

    page.locator(".tiles a[data-row='120']").press("Enter")
    assert page.inner_text("#card h3") == page.inner_text("tr.chosen-maze a") == "set120/mazef1"
    page.get_by_title("Go to its dot").click()
    expect(page.locator(".ring")).to_be_in_viewport()
    ring, dot = (
        page.locator(s).bounding_box() for s in (".ring", "#chart a[*|href='#maze=set120/mazef1']")
    )
    assert ring["x"] + ring["width"] / 2 == pytest.approx(dot["x"] + dot["width"] / 2, abs=0.5)
    page.keyboard.press("Escape")
    assert page.is_hidden("#card")

    for _ in range(2):
        page.locator("#mazes th button:text-is('ψ')").press("Enter")
    assert page.locator(".tiles span").first.text_content() == long_name


def test_the_same_seed_gives_the_same_bytes(tmp_path):
    for name in ("a.html", "b.html"):
        mass.report(["maze7", mass.parse("; name: $\\x$ 迷\n..F")], tmp_path / name, q_runs=1)
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.parametrize("subject", ["maze", "set", "results"])
def test_every_saved_table_names_its_maze_and_its_noise_and_prints(
    open_report, tmp_path, monkeypatch, subject
):
    monkeypatch.setattr("mass.show.pages.result_charts.chart_sections", lambda results: ())
    noise = {"effector_noise": 0.25}
    if subject == "results":
        agents = {"a": 3, "b": 7}.items()
        page = open_report(
            result(agent, [steps, steps + 1], task, under=noise)
            for task in ("woods101", "n")
            for agent, steps in agents
        )
    else:
        page = open_report(["woods101", *["maze7"] * (subject == "set")], **noise)
    page.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    sources = []
    for number in range(page.locator(".table").count()):
        holder = f".table >> nth={number}"
        rows = saved_rows(page, holder)
        own = next(row for row in rows if re.search(r"woods101(?!\.5)", " ".join(row.values())))
        assert own.get("effector_noise") == "0.25" or "effector noise 0.25" in own.get(
            "conditions", ""
        )
        assert not re.search("[≈†‡§]", "".join(v for row in rows for v in row.values()))
        sources.append(saved(page, holder, "LaTeX")[1].decode())
        assert "woods101" in sources[-1]
        assert "effector noise 0.25" in sources[-1]
    assert printed_text(sources, tmp_path).count("effector noise 0.25") >= len(sources) > 0


def test_a_saved_map_names_its_maze_and_its_sensor(open_report):
    page = open_report("maze10", quick=True, sensor="walls", corners="blocked")
    assert {"maze10", "corners blocked, sensor walls"} <= set(
        svg_words(saved(page, "#map-steps", "SVG")[1])
    )


@pytest.fixture(scope="module")
def many_mazes():
    entry = entry_of(problem_of("maze7", {}), Measuring(quick=True))
    return [entry._replace(maze=replace(entry.maze, name=f"maze {n:04}")) for n in range(1, 121)]


def test_a_card_covers_nothing_that_it_leads_to(open_report, many_mazes, tmp_path):
    write_report(many_mazes, tmp_path / "page.html", False)
    page = open_report()
    page.goto(f"{page.url}#maze=maze%200091")
    expect(page.locator("#card h3")).to_have_text("maze 0091")
    for name in ("maze 0001", "maze 0120"):
        page.locator("#mazes a", has_text=name).press("Enter")
        for screen in SCREENS:
            page.set_viewport_size(screen)
            targets = {"row": "tr.chosen-maze a", "picture": ".tiles .chosen-maze", "dot": ".ring"}
            for target, selector in targets.items():
                page.get_by_title(f"Go to its {target}").click()
                assert is_uncovered(page, selector, "#card"), (screen, target)


def test_the_keyboard_goes_straight_into_a_card_and_back(open_report, many_mazes, tmp_path):
    write_report(many_mazes, tmp_path / "page.html", False)
    page = open_report()
    link = page.locator("#mazes a", has_text="maze 0007")
    link.press("Enter")
    expect(page.get_by_title("Go to its dot")).to_be_focused()
    page.keyboard.press("Escape")
    expect(link).to_be_focused()
    latex = saved(page, "#mazes", "LaTeX")[1].decode()
    text = printed_text([latex], tmp_path)
    assert len(set(re.findall(r"maze \d{4}", text))) == 120


def test_the_panel_of_a_cell_leaves_it_in_sight_and_can_be_closed(open_report):
    page = open_report("maze10", quick=True)
    for screen in SCREENS:
        page.set_viewport_size(screen)
        label = page.locator('#map-steps text[font-size="18"]').last
        label.evaluate("label => label.scrollIntoView({block: 'end'})")
        box = label.bounding_box()
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(page.locator("#cell")).to_have_text("Cell (4, 7)")
        assert is_uncovered(page, "#map-steps .chosen", "#inspector"), screen
        expect(page.locator("#inspector")).to_be_in_viewport(ratio=0.99)
        page.locator("#inspector").get_by_title("Close").tap()
        expect(page.locator("#details")).to_be_hidden()
