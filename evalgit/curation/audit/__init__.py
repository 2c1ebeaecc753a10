"""The audit: rot in the golden set, and rules that no case protects."""
