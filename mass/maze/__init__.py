"""The maze itself: its cells, files, arrays, graph and transitions."""
