"""Acting without knowing where one is: beliefs, and the search for the best plan."""
