"""Sufficient statistics for regression on linked records."""
