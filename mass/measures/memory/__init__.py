"""How much memory a problem needs: internal states, and a window of percepts."""
