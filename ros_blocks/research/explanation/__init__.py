"""Probes a placement model for what its operations do, and for the words that choose them."""
