"""A suite: its place, config and cases, with their admission, stamps and privacy."""
