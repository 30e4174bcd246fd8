"""Each source of evidence, as typed records. Nothing here touches the database."""
