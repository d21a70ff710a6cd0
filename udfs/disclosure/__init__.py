"""Adding noise to records, and trying to undo it."""
