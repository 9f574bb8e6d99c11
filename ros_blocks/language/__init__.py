"""From text to a typed program. It knows no geometry."""
