"""What people see: settings, URLs, pages, the JSON API, the admin and the commands."""
