"""Regional ensemble mapping: images and samples to a land-cover map."""
