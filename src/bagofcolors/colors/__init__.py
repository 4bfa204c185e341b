"""Search by typed colours, and the main colours of a picture."""
