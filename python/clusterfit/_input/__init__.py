"""All conversion and checking of what users pass in."""
