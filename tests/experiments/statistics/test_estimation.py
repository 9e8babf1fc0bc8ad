import json
from pathlib import Path

import emcee
import numpy as np
import pytest
from scipy.special import gammaln

import mass
from mass.experiments.statistics.estimation import credible_interval, posterior


def sampled_locations(values):
    """The model written out, and sampled by emcee."""
    mean, sd = values.mean(), values.std(ddof=1)

    def log_posterior(points):
        mu, sigma, nu = points[:, :1], np.exp(points[:, 1:2]), 1 + np.exp(points[:, 2:])
        each = gammaln((nu + 1) / 2) - gammaln(nu / 2) - np.log(nu) / 2 - np.log(sigma)
        each = each - (nu + 1) / 2 * np.log1p(((values - mu) / sigma) ** 2 / nu)
        prior = -(((mu - mean) / sd) ** 2) / 2 - (nu - 1) / 29 + np.log(sigma) + points[:, 2:]
        return np.where(sigma > sd / 1000, each.sum(axis=1, keepdims=True) + prior, -np.inf)[:, 0]

    start = [np.median(values), np.log(sd), 1] + np.random.default_rng(0).normal(size=(64, 3)) / 10
    state = emcee.State(start, random_state=np.random.RandomState(0).get_state())
    sampler = emcee.EnsembleSampler(64, 3, log_posterior, vectorize=True)
    sampler.run_mcmc(state, 1500)
    return sampler.get_chain(discard=300, flat=True)[:, 0]


@pytest.mark.parametrize("outliers", [[], [40, 55, 90]])
def test_the_grid_agrees_with_emcee(outliers):
    rng = np.random.default_rng(1)
    values = np.append(rng.normal(10, 2, 30), outliers)
    ours, theirs = posterior(values, rng), sampled_locations(values)
    assert ours.method == "student-t"
    assert ours.mean == pytest.approx(theirs.mean(), abs=0.1 * theirs.std())
    assert credible_interval(ours.draws) == pytest.approx(
        credible_interval(theirs), abs=0.2 * theirs.std()
    )


@pytest.mark.parametrize("scale", [1e-7, 1e6])
def test_the_units_do_not_matter(scale):
    values = np.random.default_rng(2).normal(5, 1, 20)
    plain, scaled = (posterior(values * k, np.random.default_rng(0)) for k in (1, scale))
    assert scaled.mean / scale == pytest.approx(plain.mean)


@pytest.mark.parametrize("jitter", [0, 1e-9])
def test_tied_values_get_a_bootstrap(jitter):
    rng = np.random.default_rng(0)
    values = np.append(100 + jitter * rng.random(40), np.linspace(70, 80, 10))
    estimate = posterior(values, rng)
    assert (estimate.method, estimate.mean) == ("bootstrap", pytest.approx(95))
    assert estimate.draws.std() == pytest.approx(values.std() / np.sqrt(51), rel=0.03)


def test_comparing_stored_results(run):
    study = {"runs": 12, "trials": 60, "every": 60}
    mass.evaluate("simple-maze", ["acs2", "acs2-ga", "dyna-q"], output="one", **study)
    mass.evaluate("simple-maze", "acs2", output="two", seed=1, **study)
    mass.evaluate("simple-maze", "acs2", output="two", settings={"beta": 0.11}, **study)
    result = run("compare", "one", "two", "--format", "json", "-o", "radar.svg")
    found = {(each["metric"], each["agent"]): each for each in json.loads(result.stdout)}
    assert len(found) == 16
    assert found["generalisation", "dyna-q"]["method"] == "constant"
    versus = {each["agent"]: each for each in found["rules", "acs2[beta=0.1]"]["versus"]}
    assert found["rules", "acs2[beta=0.1]"]["runs"] == 24  # Seeds pool.
    assert versus["acs2-ga"]["beats"] > 0.99  # Fewer rules are better.
    assert versus["acs2-ga"]["difference"] < 0
    low, high = versus["acs2[beta=0.11]"]["interval"]
    assert low < 0 < high
    assert all(word in Path("radar.svg").read_text() for word in ("entries ↓", "acs2[beta=0.11]"))
    wide = mass.compare("one", "rules", rope=1000)
    assert {each.equivalent for estimate in wide for each in estimate.versus} == {1}
    assert run("compare", "one", "--metric", "rulez").exit_code == 2
    assert "holds no results" in str(run("compare", ".").exception)
