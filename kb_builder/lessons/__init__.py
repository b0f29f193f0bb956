"""Reading and editing lessons."""
