"""This package sends the outbox's messages through Apprise, and tries again when that fails."""
