"""Street blocks, and what tells their land use."""
