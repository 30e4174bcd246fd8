"""These modules read the tables of support dates, and of the API versions that add-ons remove."""
