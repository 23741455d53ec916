"""Where the shared object is: likelihoods, colour models and masks."""

__all__: list[str] = []
