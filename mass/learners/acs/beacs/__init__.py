"""BEACS, by Orhand and others: ACS2 with lists of effects, and sequences across aliasing."""
