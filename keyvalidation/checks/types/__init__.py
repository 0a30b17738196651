"""The built-in types of check."""
