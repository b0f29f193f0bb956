"""Plain text: its words and its control characters."""
