"""A learner that rebuilds the map by merging its visits, and plans on it as φ* does."""
