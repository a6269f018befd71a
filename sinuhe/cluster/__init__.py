"""Starting and placing servers and clients."""
