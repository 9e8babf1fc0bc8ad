"""The search for a small maze that defeats a learner or a policy."""
