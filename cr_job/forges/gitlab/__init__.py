"""A merge request on GitLab."""
