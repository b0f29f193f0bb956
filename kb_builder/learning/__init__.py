"""Learning a playbook from review threads, with the model that the team runs."""

DEFAULT_MINUTES = 30
DEFAULT_THREADS = 3000
MOST_THREADS = 10_000  # grouping compares all pairs
