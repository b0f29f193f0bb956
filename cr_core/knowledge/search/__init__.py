"""Ranking what the store holds against a diff or a finding."""
