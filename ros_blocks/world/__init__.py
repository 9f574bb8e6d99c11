"""The values that the stages pass on: Scenes, Goals and Plans. It imports no other package."""
