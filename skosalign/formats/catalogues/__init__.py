"""Files of records. `batch` says what a format must offer, and `opening` lists the formats."""
