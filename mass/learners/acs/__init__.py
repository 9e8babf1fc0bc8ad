"""The anticipatory classifier systems: a module or a folder for each.

`classifier` and `anticipatory_system` serve them all. ACS2, the full ACS, BACS, PEPACS and BEACS
are put together from the same `operators`. YACS and MACS share `attribute_scores`.
"""
