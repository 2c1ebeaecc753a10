"""What a change takes away from the evals."""
