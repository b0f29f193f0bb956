"""Asking the model server."""
