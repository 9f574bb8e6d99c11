"""Training for semantic understanding and for the object selector's embedding."""
