from offblock.cli import main

main()
