"""What the verdict means for a commit or a push, in words for people and CI."""
