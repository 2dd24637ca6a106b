"""n and k, by name or from a file."""
