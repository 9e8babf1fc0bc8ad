"""The tables and figures of Zatuchna and Bagnall's paper."""
