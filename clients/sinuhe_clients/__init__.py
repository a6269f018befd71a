"""The train and predict clients."""
