"""Phase profiles, layout, propagation and mask files."""
