"""Language over generations."""
