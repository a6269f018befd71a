"""The globally normalised model: its dynamic program, gradient and optimiser."""
