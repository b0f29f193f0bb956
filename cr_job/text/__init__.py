"""Paths, syntax, Markdown and wording."""
