"""Tissot and Dobson's two similarities: how alike words look, and how alike they sound."""
