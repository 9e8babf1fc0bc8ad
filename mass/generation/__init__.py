"""New mazes to order: carving, searching, recipes and sets."""
