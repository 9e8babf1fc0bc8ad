"""Zatuchna and Bagnall's AgentP, one operator to a module."""
