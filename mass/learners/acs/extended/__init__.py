"""The full ACS, BACS, PEPACS and BEACS, each written as its differences from ACS2."""
