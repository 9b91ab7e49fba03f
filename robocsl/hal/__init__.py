"""Hardware interfaces, the limit gate, codecs and serial drivers."""
