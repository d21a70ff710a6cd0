"""Checking and repairing records against edits, on NumPy arrays."""
