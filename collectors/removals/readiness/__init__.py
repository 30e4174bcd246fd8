"""These modules turn a cluster's evidence into a verdict. None uses the database."""
