"""Files of curated comments, in any of the formats that people keep them in."""
