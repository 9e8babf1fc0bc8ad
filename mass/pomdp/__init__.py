"""The one model behind every world, the worlds that give one, and its sampler."""
