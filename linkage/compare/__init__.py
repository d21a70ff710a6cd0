"""The two sweeps over the blocks: counting patterns in a sample, then weighing every pair."""
