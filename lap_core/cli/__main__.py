from lap_core.cli import main

main()
