"""A review on a live merge request: what is read from GitLab, and what is written to it."""
