"""The review page: its queue, its evidence, and the server that shows them."""
