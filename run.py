"""The same program as the `lexilab` command. Without arguments it starts the browser lab."""

from lexilab.cli import main

if __name__ == "__main__":
    main()
