"""Plan, schedule and record a run."""
