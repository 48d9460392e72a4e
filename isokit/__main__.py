"""`python -m isokit`."""

from isokit.cli import main

raise SystemExit(main())
