"""This package brings data in, stores it and judges it. It knows nothing about pages."""
