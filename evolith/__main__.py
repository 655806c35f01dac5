from evolith.cli import main

main()
