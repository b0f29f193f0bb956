"""Changes that come from git or a patch."""
