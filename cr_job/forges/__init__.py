"""Code hosts. Each implements the interface in threads/forge.py."""
