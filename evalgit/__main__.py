from evalgit.cli.main import main

main()
