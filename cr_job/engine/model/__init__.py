"""The part of a review that asks the model: pack, find, ground and verify."""
