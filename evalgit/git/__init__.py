"""Reading the user's repository."""
