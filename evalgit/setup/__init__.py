"""`init`, `demo`, `install` and `doctor`."""
