from tests.standin import main

main()
