"""The papers' systems, as far as using one needs them. `medassist.papers` trains and scores them."""
