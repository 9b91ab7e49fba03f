from robocsl.cli.main import main

main()
