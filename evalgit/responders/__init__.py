"""Subjects and judges: whatever answers a prompt."""
