"""The tables and figures of both papers, computed afresh and set beside the published ones."""
