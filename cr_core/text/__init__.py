"""Plain text: words, dates, language names and control characters."""
