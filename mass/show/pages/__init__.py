"""Web pages, each one file that works offline."""
