"""`hook edited`."""
