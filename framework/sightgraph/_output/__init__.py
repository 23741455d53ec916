"""Stage 6: from results to files and the record of the run."""
