from facelatch.main import main

main()
