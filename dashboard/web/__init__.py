"""What all pages and API routes share: parameters, paging, fragments, charts and downloads."""
