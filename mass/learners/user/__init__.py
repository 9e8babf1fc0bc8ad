"""A user's own agent class, as a learner."""
