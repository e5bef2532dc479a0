"""Vector layers and the samples drawn from them."""
