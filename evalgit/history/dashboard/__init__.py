"""The dashboard: one HTML file that needs nothing else."""
