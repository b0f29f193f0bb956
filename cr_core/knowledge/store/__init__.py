"""What is kept in Milvus, and how."""
