"""What acts on probabilities and labels once they are predicted."""
