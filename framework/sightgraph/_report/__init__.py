"""Stage 7: a run as people see it, in `report.html` and in notebooks."""
