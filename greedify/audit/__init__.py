"""The statements of the two papers, as questions for the engine. Nothing else in greedify reads them."""
