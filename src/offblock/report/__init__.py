"""Charts and the page shell. Each feature builds its own page from them."""
