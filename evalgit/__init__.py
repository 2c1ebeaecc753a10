"""A lock file for an AI agent's behaviour."""

__version__ = "0.2.0"
