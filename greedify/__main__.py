from greedify.cli import main

main()
