"""Time: reading clocks, putting rows in their order, and cutting them into recordings."""
