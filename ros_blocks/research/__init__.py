"""The two papers' own models and experiments, which the default path does not need."""
