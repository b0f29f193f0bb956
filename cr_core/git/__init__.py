"""Repositories, their files and their diffs."""
