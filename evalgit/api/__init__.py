"""What the commands do, returned and never printed. Programs use it as `evalgit.Project`."""
