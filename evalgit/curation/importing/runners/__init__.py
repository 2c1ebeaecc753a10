"""Programs that an import copies into the repository, to run promptfoo's code there."""
