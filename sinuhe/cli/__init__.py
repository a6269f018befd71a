"""The `sinuhe` command. Modules here import the library inside each command, to start quickly."""
