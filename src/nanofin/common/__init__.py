"""Plumbing that knows no optics: errors, files, tables as text, parallel jobs."""
