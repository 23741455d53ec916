"""Stage 2: from a document to a checked graph of steps and axes."""
