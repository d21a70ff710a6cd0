"""Comparing pairs: from two values to a level, and from a pattern to a weight."""
