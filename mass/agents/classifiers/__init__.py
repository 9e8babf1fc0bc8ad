"""Learning classifier systems, from ACS to XCS, on one store of classifiers."""
