"""`python -m landweave`."""

from .cli import main

raise SystemExit(main())
