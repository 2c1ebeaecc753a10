"""What cases are bound to, and how to bind them to less."""
