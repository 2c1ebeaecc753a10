"""The golden set and the config: schema, loading, admission, stamps and edits."""
