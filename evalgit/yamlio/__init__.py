"""Reading YAML, and changing it without touching another byte."""
