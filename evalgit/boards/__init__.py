"""Boards: behaviour that is derived from a roster and graded by a person."""
