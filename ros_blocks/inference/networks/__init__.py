"""The networks of the default path, each defined once, in torch."""
