"""Which of the seen blocks a name means."""
