from sinuhe_clients.cli import main

main()
