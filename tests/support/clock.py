"""The clock of a page in the browser."""

# With the page's clock standing still, a slow machine is as quick as a hand.
STOP_THE_CLOCK = "() => { const now = performance.now(); performance.now = () => now; }"
