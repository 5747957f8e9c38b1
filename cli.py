"""Run skosalign from a checkout: python cli.py --help"""

from skosalign.cli import main

if __name__ == "__main__":
    main()
