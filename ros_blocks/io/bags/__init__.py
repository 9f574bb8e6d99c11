"""Recorded bags: their storage formats, and the clouds and instructions in them."""
