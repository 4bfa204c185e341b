from bagofcolors.cli import main

main()
