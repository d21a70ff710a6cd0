"""What runs inside executors: Arrow in, Arrow out. Imports neither pyspark nor linkage."""
