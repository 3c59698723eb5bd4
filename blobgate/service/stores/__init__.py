"""What the service reads and keeps in blob storage."""
