"""A model as one file of Python, JavaScript or C that depends on nothing."""
