"""Database plumbing: bulk SQL, batched deletes and shared connections."""
