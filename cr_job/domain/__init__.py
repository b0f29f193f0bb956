"""The values that every layer shares: Change, Finding and Review."""
