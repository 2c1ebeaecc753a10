"""Keeping the golden set alive: lifecycle, import, audit and teeth."""
