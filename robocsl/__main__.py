from robocsl.ui.cli.main import main

main()
