"""Memory needed: the fewest internal states of a controller, found by a SAT solver."""
