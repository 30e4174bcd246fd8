"""Each module here is one `watchkeeper` command."""
