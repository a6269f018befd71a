from sinuhe_server.cli import main

main()
