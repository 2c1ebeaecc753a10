"""Digests, reports and the verdict."""
