"""GitLab's API."""
