"""From kept pairs to links and clusters."""
