"""The classes that rules start from. Each puts parts together, and has no update of its own."""
