"""Fellegi-Holt editing: make every record pass every edit by changing as little as possible."""

from linkage.edit.editing import Edited, edit
from linkage.edit.logic import check_consistency, implied_edits, impossible_values
from linkage.edit.rules import Rules

__all__ = ["Edited", "Rules", "check_consistency", "edit", "implied_edits", "impossible_values"]
