"""``python -m pointsure``."""

from pointsure.cli.app import main

if __name__ == "__main__":
    main()
