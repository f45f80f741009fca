from gnnrai.cli import main

main()
