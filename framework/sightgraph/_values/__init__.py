"""The values that travel between nodes."""
