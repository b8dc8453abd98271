"""The color game."""
