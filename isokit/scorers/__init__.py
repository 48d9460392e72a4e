"""From a reply to a verdict. A scorer that needs a model yields a request, as a method does."""

from isokit.parsers import VERSION as _READER

# Stored with every verdict. Raise the first part when a scorer changes any score.
VERSION = f"1.{_READER}"
