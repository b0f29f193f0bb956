"""From a Change to a Review."""
