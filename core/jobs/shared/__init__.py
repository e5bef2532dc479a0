"""The steps that several jobs have in common, in terms of the shared parameters."""
