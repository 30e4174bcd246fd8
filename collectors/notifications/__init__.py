"""Rules turn findings and events into messages, and an outbox delivers them through Apprise."""
