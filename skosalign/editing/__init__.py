"""Makes new alignments of old ones: reversed, merged, or carried over to a new release."""
