"""A model that stays open, and maps the user's view anew after each label."""
