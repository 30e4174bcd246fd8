"""These modules work out which configs reach each pool, and which settings it ends up with."""
