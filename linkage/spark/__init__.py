"""Running on Spark: sessions, and moving Arrow tables between executors."""
