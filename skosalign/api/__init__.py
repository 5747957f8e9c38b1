"""One function per command. Each reads its inputs, does one job, and writes its outputs."""
