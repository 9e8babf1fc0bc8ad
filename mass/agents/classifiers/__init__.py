"""The anticipatory classifier systems: ACS, ACS2 and YACS."""
