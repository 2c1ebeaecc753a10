"""What the hooks do, and their installation."""
