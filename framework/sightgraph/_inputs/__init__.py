"""Stage 3: from paths, tables and arrays to keyed collections."""
