"""Choosing the thresholds that part links, possible links and non-links."""
