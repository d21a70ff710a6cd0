"""What lets a run stop and resume: checkpoints, their fingerprints, and the quality gate."""

ALL_STAGES = ("prepare", "train", "score", "cluster", "gate", "report")
