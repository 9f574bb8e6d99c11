"""The default operation-basis network."""
