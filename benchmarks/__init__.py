"""Speed and memory, each beside its baseline. Run them on a quiet machine."""
