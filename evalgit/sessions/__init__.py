"""Learning from real agent transcripts. Nothing here gates."""
