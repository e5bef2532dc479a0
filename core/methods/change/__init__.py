"""Change from the images of two dates, decided jointly."""
