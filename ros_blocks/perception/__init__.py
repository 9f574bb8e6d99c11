"""From a cloud to a Scene: the table, the cubes, their names, and tracking."""
