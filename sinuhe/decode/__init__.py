"""The vanilla and beam decoders."""
