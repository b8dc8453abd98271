"""The naming game."""
