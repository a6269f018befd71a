from sinuhe.cli.main import main

main()
