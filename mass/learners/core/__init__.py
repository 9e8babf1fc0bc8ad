"""What every learner shares: its interface, the trial loop, and its frozen policy."""
