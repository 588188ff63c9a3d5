"""The file formats of releases and archived runs: packing, signing and checking them. Nothing here judges a claim."""
