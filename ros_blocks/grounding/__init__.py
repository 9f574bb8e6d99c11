"""From a step of a program and a Scene to a Goal: which blocks are meant, and which places."""
