"""The operators of ACS2, and what the full ACS, BACS, PEPACS and BEACS add to them."""
