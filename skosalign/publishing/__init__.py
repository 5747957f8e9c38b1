"""Chooses the rules that other tools may apply by plain logic."""
