"""The score of a policy that has stopped learning."""
