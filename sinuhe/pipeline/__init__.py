"""The stages of training, and translation with their result."""
