"""The built-in learners, a line each. They are imported only when they are used."""

from typing import Any, Final

from mass.learners.presets import XCSM, XCSMH

# By name: the class, as module:Class under `mass.learners`, and the defaults that it changes.
BUILT_IN: Final[dict[str, tuple[str, dict[str, Any]]]] = {
    "agentp-self-adjusting": ("agentp.agent:SelfAdjusting", {}),
    "agentp-gradual": ("agentp.agent:Gradual", {}),
    "cartographer": ("cartographer.agent:Cartographer", {}),
    "q-learning": ("tabular:QLearning", {}),
    "dyna-q": ("tabular:DynaQ", {}),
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
    "xcsm": ("xcs.xcs:XCSM", XCSM),
    "xcsmh": ("xcs.xcs:XCSM", XCSMH),
    "random": ("random_walker:RandomWalker", {}),
}
