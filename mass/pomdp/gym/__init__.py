"""Other people's Gymnasium environments, as worlds for a learner."""
