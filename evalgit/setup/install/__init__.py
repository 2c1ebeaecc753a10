"""Wiring evalgit into a repository, and taking it out again."""
