"""Which files of a change are reviewed."""
