"""Code beyond the diff: context for finding faults, and evidence for verifying them."""
