"""Names a cube by its colour or its tag."""
