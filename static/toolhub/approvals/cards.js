/** The cards that still wait, in the page's order. */
export const cards = () => [...document.querySelectorAll(".approval")].filter((card) => !card.closest("[data-gone]"));

/** The card that a control decides, if it decides one. */
export const decidedCard = (control) => document.getElementById(control.closest("[data-decides]")?.dataset.decides);
