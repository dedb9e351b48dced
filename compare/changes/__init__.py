"""Changing a saved assistant, and checking the change against the saved version first."""
