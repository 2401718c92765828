from helmsight.cli.main import main

main()
