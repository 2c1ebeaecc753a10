"""Fixtures that build and install the package."""
