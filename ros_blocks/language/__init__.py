"""From text to what is asked and which words name blocks."""
