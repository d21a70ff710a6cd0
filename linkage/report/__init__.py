"""Telling the user what a run found."""
