"""The stages in a row: from an instruction and a Scene to a Plan."""
