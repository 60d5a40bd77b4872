"""A door that knows faces. This package is the command line; the parts are its subpackages."""
