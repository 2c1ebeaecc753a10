"""Running code in a copy of the checkout, to see which files it reads."""
