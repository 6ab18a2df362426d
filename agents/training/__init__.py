"""The `Agent` class and all that drives it, apart from the learning rules themselves."""
