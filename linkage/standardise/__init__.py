"""From raw columns to cleaned fields."""
