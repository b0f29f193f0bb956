"""Opening, sharing and publishing the store."""
