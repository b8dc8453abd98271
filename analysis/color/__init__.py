"""Measures of color languages, and the World Color Survey."""
