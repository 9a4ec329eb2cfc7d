"""The models. A file here that defines a `Model` is found with no further step."""
