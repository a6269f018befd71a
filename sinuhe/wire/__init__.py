"""Messages and sockets, shared by the library, the server and the clients."""
