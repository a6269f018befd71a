"""Files that are whole or absent, and the model directory made of them."""
