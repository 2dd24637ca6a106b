"""The cell, its response, their tables and the conventions."""
