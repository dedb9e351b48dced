"""Putting values into the cells of a user's file, and changing nothing else in it.

A row goes by its number, as `Row` has it, and a column by its *place*, which is its index from 0.
"""
