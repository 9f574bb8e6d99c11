"""From a cloud to a Scene."""
