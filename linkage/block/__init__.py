"""Counting the pairs of each pass, and planning where they are compared."""
