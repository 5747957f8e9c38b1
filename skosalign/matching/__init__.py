"""Matchers. Each finds links between two vocabularies from their texts."""
