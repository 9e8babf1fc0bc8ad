"""The measures of how hard a maze is, one to a module."""
