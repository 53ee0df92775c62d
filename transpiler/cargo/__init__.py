"""The crate graph, built from Cargo's files. The compiler reads it through `graph.CrateGraph`."""
