"""`cr-job serve`: the same review as the CI job, for many projects, kept warm."""
