"""`doctor`: whether the hooks are live and the set-up is whole. It only reads."""
