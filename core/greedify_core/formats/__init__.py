"""Models in the forms of other tools: arrays, Gymnasium tables, `.pomdp` files and the PRISM language."""
