"""Being Label Studio's ML backend: predicting its tasks, and learning from its annotations."""
