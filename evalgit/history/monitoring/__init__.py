"""Runs that watch for drift. They give no evidence, so they never change the gate."""
