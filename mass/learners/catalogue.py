"""The built-in learners, a line each, and their named sets of settings.

Each set is marked by its origin. *Read* values come from the author's own code or results,
*recalled* ones from memory of a paper, and *tuned* ones from trials with MASS's mazes: they are no
paper's.
"""

from typing import Any, Final

from mass.errors import check_choice

Settings = dict[str, Any]

PRESET: Final = "preset"

# The defaults of XCS with a register, all tuned.
_WITH_REGISTER: Final[Settings] = {
    "wildcards": 0.0,
    "mutation": 0.002,
    "ga_interval": 400,
    "selection": "roulette",
    "first_prediction": 500.0,
    "error_threshold": 10.0,
    "epsilon": 0.5,
}
_XCSM: Final = _WITH_REGISTER | {"population": 800, "register_bits": 1, "gradient": True}
_XCSMH: Final = _WITH_REGISTER | {
    "population": 6000,
    "register_bits": 8,
    "gate": True,
    "exploration": "move-first",
}

# Read from Lanzi's xcslib 1.3, and the settings that he released with it.
_LANZI: Final[Settings] = {
    "gamma": 0.7,
    "ga_interval": 25,
    "mutation": 0.04,
    "error_threshold": 10.0,
    "specify": False,
    "crossover_points": 1,
    "flip_move_bits": True,
    "inherit_whole_fitness": True,
    "ga_on_present_set": True,
}
_LANZI_WOODS: Final = _LANZI | {"population": 800, "selection": "roulette", "ga_subsumption": True}
_LANZI_WOODS14: Final = _LANZI | {
    "ga_interval": 400,
    "mutation": 0.01,
    "error_threshold": 0.05,
    "epsilon": 0.3,
    "gradient": True,
}

# The populations are read from Table 8 of Zatuchna and Bagnall. XCSM's and XCSMH's other settings
# stay the tuned defaults, but for the register's size and this exploration, which are recalled.
_INTERNAL_FIRST: Final[Settings] = {"exploration": "internal-first"}

PRESETS: Final[dict[str, dict[str, Settings]]] = {
    "zcs": {
        "bull-hurst": {"beta": 0.8, "gamma": 0.02},  # recalled
    },
    "zcsm": {
        "cliff-ross-woods102": {"register_bits": 2},  # recalled
        "gated": {"beta": 0.8, "gamma": 0.3, "gate": True},  # tuned
    },
    "xcs": {
        "lanzi-woods1": _LANZI_WOODS,
        "lanzi-woods2": _LANZI_WOODS | {"wildcards": 0.5},
        "lanzi-maze4": _LANZI | {"population": 2000},
        "lanzi-maze5": _LANZI | {"error_threshold": 5.0},
        "lanzi-maze6": _LANZI | {"error_threshold": 5.0},
        "lanzi-woods14": _LANZI_WOODS14,
        # tuned
        "long-chains": {"gamma": 0.9, "error_threshold": 1.0, "ga_interval": 400, "gradient": True},
    },
    "xcsm": {
        "table8-woods101": {"population": 800},
        "table8-woods102": {"population": 2400, "register_bits": 2},
        "table8-maze7": {"population": 1600},
    },
    "xcsmh": {
        "table8-woods101": _INTERNAL_FIRST | {"population": 800},
        "table8-woods101.5": _INTERNAL_FIRST | {"population": 2800},
        "table8-woods102": _INTERNAL_FIRST | {"population": 6000},
        "table8-maze7": _INTERNAL_FIRST | {"population": 1600},
        "lanzi-wilson": _INTERNAL_FIRST  # recalled
        | {"ga_interval": 25, "mutation": 0.01, "register_bits": 1}
        | {"wildcards": 0.3, "register_wildcards": 0.3},
    },
}

# By agent and preset: where it needs more than its class states. These are the runs in the reports.
PRESET_NEEDS: Final[dict[tuple[str, str | None], Settings]] = {
    ("zcs", "bull-hurst"): {"final_trials_needed": 2000},
    ("zcsm", "gated"): {"trials_needed": 30_000, "final_trials_needed": 2000},
    ("xcsm", "table8-woods102"): {"trials_needed": 20_000},
    ("xcsmh", "table8-woods102"): {"trials_needed": 20_000},
}

# By name: the class, as module:Class under `mass.learners`, and the defaults that it changes.
BUILT_IN: Final[dict[str, tuple[str, Settings]]] = {
    "agentp-self-adjusting": ("agentp.agent:SelfAdjusting", {}),
    "agentp-gradual": ("agentp.agent:Gradual", {}),
    "cartographer": ("cartographer.agent:Cartographer", {}),
    "q-learning": ("tabular:QLearning", {}),
    "dyna-q": ("tabular:DynaQ", {}),
    "sarsa": ("sarsa:Sarsa", {}),
    "acs": ("acs.acs:ACS", {}),
    "acs2": ("acs.acs2:ACS2", {}),
    "acs2-oiq": ("acs.acs2:ACS2", {"oiq": True}),
    "acs2-ga": ("acs.acs2:ACS2", {"ga": True}),
    "acs2-ga-oiq": ("acs.acs2:ACS2", {"ga": True, "oiq": True}),
    "yacs": ("acs.yacs:YACS", {}),
    "acs-full": ("acs.full_acs:FullACS", {}),
    "acs-sequences": ("acs.full_acs:ACSWithSequences", {}),
    "bacs": ("acs.bacs:BACS", {}),
    "pepacs": ("acs.pepacs:PEPACS", {}),
    "beacs": ("acs.beacs.agent:BEACS", {}),
    "macs": ("acs.macs.agent:MACS", {}),
    "zcs": ("xcs.zcs:ZCS", {}),
    "zcsm": ("xcs.zcs:ZCS", {"register_bits": 1}),
    "xcs": ("xcs.xcs:XCS", {}),
    "xcsm": ("xcs.xcs:XCSM", _XCSM),
    "xcsmh": ("xcs.xcs:XCSM", _XCSMH),
    "random": ("random_walker:RandomWalker", {}),
}


def preset_of(agent: str, name: Any) -> Settings:
    """The defaults that a preset changes, with `preset` itself if the agent has any."""
    if agent not in PRESETS:
        return {}
    if name is None:
        return {PRESET: None}
    check_choice(PRESET, name, PRESETS[agent])
    return {PRESET: name} | PRESETS[agent][name]
