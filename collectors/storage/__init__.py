"""This package holds the database plumbing: bulk SQL, batched deletes and connections."""
