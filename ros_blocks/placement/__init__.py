"""Where the block goes: the operation-basis model."""
