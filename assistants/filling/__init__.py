"""An assistant's answers, put into the empty cells of a sheet's own columns."""
