"""What a subject is, the registry of all subjects, and their retention."""
