"""The instructions, the form and the examples that Abreast proposes for a sheet."""
