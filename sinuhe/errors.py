"""Failures that are shown to users as one message, without a traceback."""


class SinuheError(Exception):
    """A failure that is not the input's fault. Commands exit with 1."""


class InputError(SinuheError):
    """Bad input. The message names the file, the line, the cause and the remedy. Commands exit with 2."""
