"""Results whose runs ended as a test says."""

import re
from html import unescape

import mass
from mass.experiments.results import Configuration, Run, summarise

CONDITIONS = {"sensor": "8", "effector_noise": 0.0, "detector_noise": 0.0, "slip": "any"}


def result(agent, values, task="maze", metric="correctness", cap=50, under=None, **facts):
    """On a maze whose φ* is 2. A run whose value is None failed."""
    usual = {"task_hash": task, "phi": 2, "phi_star": 2, "aliasing_type": "I", "trials": 10}
    configuration = Configuration(
        **usual | facts,
        task=task,
        task_kind="maze",
        task_settings=under or {},
        conditions=CONDITIONS | {"cap": cap} | (under or {}),
        walk_cap=cap,
        agent=agent,
        settings={},
        seed=0,
    )
    runs = (
        Run(run=n, error="ValueError")
        if x is None
        else Run(run=n, steps=1234, **{metric: float(x)})
        for n, x in enumerate(values)
    )
    return summarise(configuration, runs)


def page_text(results, path, monkeypatch):
    """Without the charts of learning, which are slow."""
    monkeypatch.setattr("mass.show.pages.result_charts.chart_sections", lambda results: ())
    mass.report(results, path, force=True)
    page = re.sub(r"<(script|style)\b.*?</\1>|</?b>", "", path.read_text("utf-8"), flags=re.DOTALL)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page)).split())
