"""Tests send their plain HTTP requests through this."""

from functools import partial

import urllib3

# urllib3's own limit of 3 s would make every request a test of the machine's speed.
request = partial(urllib3.request, timeout=90)
