"""What a change does, in the model's words. It has no bearing on the verdict."""
