"""From weighed pairs to links and clusters, one set of connected components at a time."""
