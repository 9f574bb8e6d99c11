"""What comes in and goes out: settings, clouds, Scenes and bags."""
