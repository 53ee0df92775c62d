"""Downloads of crates into rs2cu's store. This is the only part of rs2cu that uses the network."""
