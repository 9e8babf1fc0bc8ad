"""Reading a maze from text in many dialects, from a picture, or from a table."""
