"""RCWA for one rotated bar, and running it over a table."""
