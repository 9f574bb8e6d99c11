"""From a Goal to ordered moves. It knows no words."""
