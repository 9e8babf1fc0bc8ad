"""The anticipatory classifier systems, from ACS to BEACS and MACS."""
