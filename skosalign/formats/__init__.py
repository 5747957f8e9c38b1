"""Files and graphs in, files and graphs out. No parser object leaves this package."""
