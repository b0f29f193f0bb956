"""Turning entries into an index."""
