"""Gérard and Sigaud's YACS, whose classifiers keep a trace of their latest outcomes."""
