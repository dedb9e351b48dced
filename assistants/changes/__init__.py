"""Corrections and renamed labels, and what they make of an assistant and of its rows."""
