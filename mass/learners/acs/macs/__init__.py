"""Gérard, Meyer and Sigaud's MACS, whose classifiers each anticipate one attribute."""
