"""What review comments and their replies say."""
