"""The content-addressed cache. It is only an optimisation: nothing in it can fail a run."""
