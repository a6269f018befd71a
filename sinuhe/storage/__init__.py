"""Files: the model directory, and users' lines of text."""
