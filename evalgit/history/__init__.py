"""What the reports and the commits tell."""
