"""Stage 1: from YAML text or a dict to a document whose every value knows its position."""
