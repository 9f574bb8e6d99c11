"""Pictures of Scenes and Plans."""
