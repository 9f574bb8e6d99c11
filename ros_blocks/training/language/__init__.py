"""Training for the parser and for the object selector's embedding."""
