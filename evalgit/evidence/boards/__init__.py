"""Where a board stands."""
