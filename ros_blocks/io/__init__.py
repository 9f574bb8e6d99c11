"""Files in and out: clouds, Scenes, configs and bags."""
