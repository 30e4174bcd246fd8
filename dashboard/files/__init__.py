"""The upload page, and the buttons of the sample fleet."""
