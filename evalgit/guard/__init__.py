"""What a coding agent may not do, and what it is told after an edit."""
