"""The best that any agent can do: with unlimited memory, with a little, or knowing the state."""
