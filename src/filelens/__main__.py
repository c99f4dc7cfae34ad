"""`python -m filelens`."""

from filelens.cli import main

raise SystemExit(main())
