"""A review on a live merge request: which threads exist, and what to post, resolve or reopen."""
