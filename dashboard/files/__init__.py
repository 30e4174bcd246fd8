"""This package has the upload page, and the buttons that load and remove the sample fleet."""
