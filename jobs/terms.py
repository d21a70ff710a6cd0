"""spark-submit jobs/terms.py NOTES --dictionary FILE --output DIR"""

import sys

from linkage.cli import main

if __name__ == "__main__":
    sys.exit(main(["terms", "find", *sys.argv[1:]]))
