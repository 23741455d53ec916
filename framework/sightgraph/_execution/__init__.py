"""Stage 5: from a plan to results, task by task."""
