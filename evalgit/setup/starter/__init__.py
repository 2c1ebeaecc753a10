"""The first minutes: setting up a repository, and the demo."""
