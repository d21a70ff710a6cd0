"""Blocking: keys, counts, and the journey of records to the blocks they belong to."""
