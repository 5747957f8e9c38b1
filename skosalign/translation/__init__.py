"""Applies an alignment to records."""
