"""Evaluators, as functions of a case and an answer."""
