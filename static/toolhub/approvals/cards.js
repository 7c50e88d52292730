/** The cards that still wait, in the page's order. */
export const cards = () => [...document.querySelectorAll(".approval")].filter((card) => !card.closest("[data-gone]"));
