"""This package holds what all pages and routes share, such as parameters, paging and charts."""
