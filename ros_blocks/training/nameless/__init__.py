"""Training for tables whose blocks have no names, and are told apart by where they are."""
