"""Estimating the model. Nothing here knows of Spark: the input is a table of pattern counts."""
