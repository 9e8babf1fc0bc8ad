"""Tables for the terminal, CSV, JSON, Markdown, LaTeX and data frames."""
