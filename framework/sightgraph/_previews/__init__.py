"""Small views of values, for the report and for notebooks."""
