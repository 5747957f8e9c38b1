"""Scores translations against the annotations that people made."""
