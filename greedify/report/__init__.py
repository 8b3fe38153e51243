"""A report is a list of blocks, which renders to the terminal, HTML and LaTeX."""
