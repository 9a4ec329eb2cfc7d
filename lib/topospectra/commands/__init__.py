"""The public functions. The command line and the Spark jobs only call these.

Their signatures and docstrings are also the command line's options and help, so heavy libraries
are imported inside them.
"""
