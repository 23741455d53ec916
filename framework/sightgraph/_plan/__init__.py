"""Stage 4: from a checked graph to the stages that the wanted outputs need."""
