"""One person's net change over a period."""
