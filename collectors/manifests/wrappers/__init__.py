"""A wrapper is an object that holds other objects, which its controller applies."""
