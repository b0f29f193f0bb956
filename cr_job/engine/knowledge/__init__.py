"""How a review reaches the knowledge base."""
