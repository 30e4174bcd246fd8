"""From evidence to a verdict. Nothing here touches the database."""
